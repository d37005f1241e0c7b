// Package nemesis holds only tests: a checker for each delivery guarantee, and seeded faults to run them under.
package nemesis
