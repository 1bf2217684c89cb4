tpuinfer_pytest(feed_lenses lenses_test.py)
