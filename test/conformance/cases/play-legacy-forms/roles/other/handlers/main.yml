---
# None.
