tpuinfer_pytest(docs_commands commands_test.py LABELS heavy)
tpuinfer_pytest(docs_pages pages_test.py LABELS heavy)
