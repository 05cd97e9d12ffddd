"""The audit trail, evidence, exports, retention and erasure, as staff see them."""
