"""Reading and writing video and sound. The only package that uses PyAV."""
