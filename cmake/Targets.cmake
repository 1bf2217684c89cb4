# Settings that every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(TPUINFER_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/gstreamer-1.0)
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -fno-omit-frame-pointer")

find_program(TPUINFER_CCACHE ccache)
if(TPUINFER_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${TPUINFER_CCACHE})
endif()

if(TPUINFER_SANITIZE)
  add_compile_options(-fsanitize=${TPUINFER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TPUINFER_SANITIZE})
endif()

# Otherwise a 32-bit system opens no file over 2 GB, and cannot list every folder.
if(TPUINFER_LINUX AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()

# GCC 12 reports overlaps that cannot happen in "text" + std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

# Compiling each folder as one unit takes a third of the time, as most of a file's cost is the
# standard library. It needs a gigabyte for each job, and names that are unique within a folder.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR megabytes_per_core "${megabytes} / ${cores}")
string(COMPARE NOTEQUAL "${CMAKE_BUILD_TYPE}" Debug unity)
if(megabytes_per_core LESS 1500)
  set(unity OFF)
endif()
option(TPUINFER_UNITY "Compile each folder of a target as one unit" ${unity})

function(tpuinfer_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TPUINFER_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Links LIBRARY as it was found here, and by NAME once TARGET is installed somewhere else.
function(tpuinfer_link_system target library name)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${library}> $<INSTALL_INTERFACE:${name}>)
  set_property(GLOBAL APPEND_STRING PROPERTY TPUINFER_SYSTEM_LIBRARIES " -l${name}")
endfunction()

# Gives TARGET the project's warnings and include root, and every .cpp file below the FOLDERS.
function(tpuinfer_target target)
  cmake_parse_arguments(ARG "" "" "FOLDERS" ${ARGN})
  foreach(folder IN LISTS ARG_FOLDERS)
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    tpuinfer_unite_folders(${target} ${sources})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # Contraction is off so that floating-point results are the same on every processor.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    -Wno-psabi $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> -ffp-contract=off
    $<$<BOOL:${TPUINFER_WERROR}>:-Werror>)
endfunction()
