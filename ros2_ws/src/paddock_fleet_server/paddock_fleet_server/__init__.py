"""The fleet server: ingest, commands, headway, storage and the HTTP API."""
