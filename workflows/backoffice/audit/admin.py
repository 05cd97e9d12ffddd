"""Registers the audit screens, jobs and services."""
