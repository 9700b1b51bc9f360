import gc

from hypothesis import settings

gc.set_threshold(100_000)  # Searching all the imported libraries again and again takes seconds.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
