# Run with -P. Puts STYLE, SCRIPTS and NOTICES into PAGE, and writes that as the C++ source OUTPUT.

function(read_all result)
  set(all "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND all "${text}\n")
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

read_all(style ${STYLE})
read_all(scripts ${SCRIPTS})
read_all(notices ${NOTICES})
string(REPLACE "&" "&amp;" notices "${notices}")
string(REPLACE "<" "&lt;" notices "${notices}")
set(data ")tetfem_page\"sv;\nconst std::string_view page_after_data = R\"tetfem_page(")

file(READ ${PAGE} page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"report/page_file.hpp\"
namespace tetfem::detail {
using namespace std::string_view_literals;
const std::string_view page_before_data = R\"tetfem_page(${page})tetfem_page\"sv;
}
")
