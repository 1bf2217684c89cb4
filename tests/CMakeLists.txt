find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(${PROJECT_SOURCE_DIR}/cmake/Tests.cmake)

# Every folder here that has a CMakeLists.txt, which is one for each part of the product.
add_subdirectory(support)
file(GLOB_RECURSE parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
list(REMOVE_ITEM parts CMakeLists.txt support/CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

tpuinfer_pytest(layers layers_test.py)
tpuinfer_pytest(lock_policy lock_policy_test.py)
