tpuinfer_pytest(training_folder test_folder.py LABELS heavy PYTHON /usr/bin/python3)
tpuinfer_pytest(training test_train.py LABELS heavy PYTHON /usr/bin/python3)
