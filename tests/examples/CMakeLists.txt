if(NOT CMAKE_CROSSCOMPILING)
  tpuinfer_pytest(examples examples_test.py LABELS heavy)
  tpuinfer_pytest(fetch_content fetch_content_test.py LABELS heavy)
  set_tests_properties(fetch_content PROPERTIES COST 60)  # the longest, so it starts first
endif()
