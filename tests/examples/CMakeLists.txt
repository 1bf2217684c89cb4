if(NOT CMAKE_CROSSCOMPILING)
  tpuinfer_pytest(examples examples_test.py LABELS heavy)
endif()
