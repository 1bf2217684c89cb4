tpuinfer_pytest(feed_beeper beeper_test.py)
