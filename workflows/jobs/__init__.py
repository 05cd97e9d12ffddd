"""Durable jobs, run by Celery."""
