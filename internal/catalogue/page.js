"use strict";

const search = document.getElementById("search");
const events = Array.from(document.querySelectorAll("article"), (article) => ({article, text: article.textContent.toLowerCase()}));

function filter() {
  const words = search.value.toLowerCase().split(" ").filter(Boolean);
  const shown = new Set();
  for (const {article, text} of events) {
    article.hidden = !words.every((word) => text.includes(word));
    if (!article.hidden) shown.add("#" + article.id);
  }
  for (const topic of document.querySelectorAll(".topic")) {
    for (const link of topic.querySelectorAll("a")) link.hidden = !shown.has(link.hash);
    topic.hidden = !topic.querySelector("a:not([hidden])");
  }
  document.getElementById("matches").textContent = words.length ? shown.size + " of " + events.length + " events" : "";
}

search.addEventListener("input", filter);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

// A link to another version may lead to an event that the search has hidden.
document.addEventListener("click", (event) => {
  if (event.target.closest(".versions a")) {
    search.value = "";
    filter();
  }
});

// Pointing at a column or a field lights up all that it is joined to.
document.addEventListener("mouseover", (event) => {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  const line = event.target.closest("figure li");
  if (!line) return;
  const [from, curves, to] = line.closest("figure").children;
  for (const curve of curves.children) {
    const parts = [from.children[curve.dataset.from], curve, to.children[curve.dataset.to]];
    if (parts.includes(line)) parts.forEach((part) => part.classList.add("lit"));
  }
});
