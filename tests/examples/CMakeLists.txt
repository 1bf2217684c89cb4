if(NOT CMAKE_CROSSCOMPILING)
  tpuinfer_pytest(examples examples_test.py LABELS heavy)
  tpuinfer_pytest(fetch_content fetch_content_test.py LABELS heavy)
endif()
