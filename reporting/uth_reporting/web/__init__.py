"""The HTTP service: the API and the page, on the serving store. It needs no JVM."""
