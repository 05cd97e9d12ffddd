from django.dispatch import Signal

# Sent inside an erasure's transaction, so that apps above, and hosts, remove their own copies.
#   instance_ids: instances whose values or names have been erased.
#   subject: None or, once for each person, an object with their key as `pk`, `names`, `named_in(*columns)` to filter
#   rows by and `scrub(data)` to take the names out. Their `account` is still whole, unless it had been deleted.
erased = Signal()
