tpuinfer_pytest(manual manual_test.py)
