"""Contracts between the services, and the actor runtime that they run on."""
