"""A made-up company to try Signoff with."""
