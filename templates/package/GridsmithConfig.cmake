# gridsmith_add_library(<target> SCRIPT <file.lua> [NAME <job>] [LOCK <file>] [SET <key=value>...]
#                       [OPTIONS <option>...] [TUNE])
#
# Makes <target> a library to link against, emitted from the script's lock file. NAME is the job's
# name; the default is the script's, less its extension. TUNE first tunes what the lock file lacks,
# which needs a GPU.

cmake_policy(VERSION 3.20)
find_program(GRIDSMITH_EXECUTABLE gridsmith HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

function(gridsmith_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "TUNE" "SCRIPT;NAME;LOCK" "SET;OPTIONS")
  if(NOT given_SCRIPT OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: gridsmith_add_library(<target> SCRIPT <file.lua> [NAME <job>] [LOCK <file>] "
                        "[SET <key=value>...] [OPTIONS <option>...] [TUNE])")
  endif()
  get_filename_component(script "${given_SCRIPT}" ABSOLUTE)
  if(NOT given_NAME)
    get_filename_component(given_NAME "${script}" NAME_WLE)
  endif()

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.gridsmith")
  set(folder "${out}/${given_NAME}")
  set(arguments "${script}" --out "${out}" --depfile "${out}/inputs.d" ${given_OPTIONS})
  if(given_LOCK)
    get_filename_component(lock "${given_LOCK}" ABSOLUTE)
    list(APPEND arguments --lock "${lock}")
  endif()
  foreach(setting IN LISTS given_SET)
    list(APPEND arguments --set "${setting}")
  endforeach()
  set(command emit)
  if(given_TUNE)
    set(command build)
  endif()

  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${folder}/lib${given_NAME}.a"
    BYPRODUCTS "${folder}/${given_NAME}.h"
    COMMAND "${GRIDSMITH_EXECUTABLE}" ${command} ${arguments}
    DEPENDS "${script}" "${GRIDSMITH_EXECUTABLE}"
    DEPFILE "${out}/inputs.d"
    COMMENT "Emitting ${given_NAME} with Gridsmith"
    VERBATIM)
  add_custom_target(${target}_emit DEPENDS "${folder}/lib${given_NAME}.a")

  add_library(${target} STATIC IMPORTED GLOBAL)
  add_dependencies(${target} ${target}_emit)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${folder}/lib${given_NAME}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${folder}"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS};pthread")
endfunction()
