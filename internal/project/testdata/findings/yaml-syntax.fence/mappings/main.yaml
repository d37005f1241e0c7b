```yaml
table: tickets
topic: out
```
