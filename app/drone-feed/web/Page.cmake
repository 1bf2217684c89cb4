# Makes ${page_source}, which holds the page's files, so the program needs none beside it.

function(read_page_files variable ending)
  set(joined "")
  foreach(name IN LISTS ARGN)
    set(file ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page/${name}.${ending})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

# Each request delays the first picture, so the styles are joined, and so are the modules. A module
# comes after those that it imports, and no two may have the same name at their top level.
read_page_files(page_html html index)
read_page_files(page_icon svg icon)
read_page_files(page_style css base frame sheet panels detail sizes)
read_page_files(page_script js
  dom wording state view requests streams pictures verdicts listing alerts link plan player screen
  health detail sightings map controls files main)
string(REGEX REPLACE "\nimport [^;]*;" "" page_script "${page_script}")
string(REPLACE "\nexport " "\n" page_script "${page_script}")
# Comments that have lines of their own, and indentation, are a third of the text.
foreach(text IN ITEMS page_html page_style page_script)
  string(REGEX REPLACE "\n +" "\n" ${text} "${${text}}")
  string(REGEX REPLACE "\n(//[^\n]*|/\\*[^*]*\\*+([^/*][^*]*\\*+)*/)" "\n" ${text} "${${text}}")
  string(REGEX REPLACE "\n+" "\n" ${text} "${${text}}")
endforeach()

set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
file(CONFIGURE OUTPUT ${page_source} @ONLY CONTENT [[
#include "app/drone-feed/web/http.h"

std::string_view tpu::feed::page_file(std::string_view name) {
  if (name == "index.html") return R"page(@page_html@)page";
  if (name == "page.css") return R"page(@page_style@)page";
  if (name == "page.js") return R"page(@page_script@)page";
  if (name == "icon.svg") return R"page(@page_icon@)page";
  return {};
}
]])
