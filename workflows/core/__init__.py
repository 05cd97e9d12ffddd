"""Every rule of the language, with no Django, clock or I/O."""
