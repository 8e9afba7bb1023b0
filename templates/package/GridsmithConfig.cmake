# gridsmith_add_library(<target> SCRIPT <file.lua>... [NAME <name>] [LOCK <file>] [SET <key=value>...]
#                       [OPTIONS <option>...] [TUNE] [SHARED])
#
# Makes <target> a library to link against, emitted from the scripts' lock files. NAME is that of the
# library and its header; the default is the first script's, less its extension. TUNE first tunes what
# the lock files lack, which needs a GPU.

cmake_policy(VERSION 3.20)
find_program(GRIDSMITH_EXECUTABLE gridsmith HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)

function(gridsmith_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "TUNE;SHARED" "NAME;LOCK" "SCRIPT;SET;OPTIONS")
  if(NOT given_SCRIPT OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: gridsmith_add_library(<target> SCRIPT <file.lua>... [NAME <name>] [LOCK <file>] "
                        "[SET <key=value>...] [OPTIONS <option>...] [TUNE] [SHARED])")
  endif()
  set(scripts)
  foreach(script IN LISTS given_SCRIPT)
    get_filename_component(script "${script}" ABSOLUTE)
    list(APPEND scripts "${script}")
  endforeach()
  if(NOT given_NAME)
    list(GET scripts 0 script)
    get_filename_component(given_NAME "${script}" NAME_WLE)
  endif()

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.gridsmith")
  set(folder "${out}/${given_NAME}")
  set(arguments ${scripts} --name "${given_NAME}" --out "${out}" --depfile "${out}/inputs.d" ${given_OPTIONS})
  if(given_LOCK)
    get_filename_component(lock "${given_LOCK}" ABSOLUTE)
    list(APPEND arguments --lock "${lock}")
  endif()
  foreach(setting IN LISTS given_SET)
    list(APPEND arguments --set "${setting}")
  endforeach()
  set(kind STATIC)
  set(library "${folder}/lib${given_NAME}.a")
  set(others "${folder}/${given_NAME}.h")
  if(given_SHARED)
    set(kind SHARED)
    set(library "${folder}/lib${given_NAME}.so")
    list(APPEND others "${library}")
    list(APPEND arguments --shared)
  endif()
  set(command emit)
  if(given_TUNE)
    set(command build)
  endif()

  set(tools)
  set(variables CC CXX AR OBJCOPY)
  set(settings C_COMPILER CXX_COMPILER AR OBJCOPY)
  foreach(variable setting IN ZIP_LISTS variables settings)
    if(CMAKE_${setting})
      string(STRIP "${CMAKE_${setting}} ${CMAKE_${setting}_ARG1}" tool)
      list(APPEND tools "${variable}=${tool}")
    endif()
  endforeach()

  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${folder}/lib${given_NAME}.a"
    BYPRODUCTS ${others}
    COMMAND "${CMAKE_COMMAND}" -E env ${tools} "${GRIDSMITH_EXECUTABLE}" ${command} ${arguments}
    DEPENDS ${scripts} "${GRIDSMITH_EXECUTABLE}"
    DEPFILE "${out}/inputs.d"
    COMMENT "Emitting ${given_NAME} with Gridsmith"
    VERBATIM)
  add_custom_target(${target}_emit DEPENDS "${folder}/lib${given_NAME}.a")

  add_library(${target} ${kind} IMPORTED GLOBAL)
  add_dependencies(${target} ${target}_emit)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${folder}"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS};pthread")
endfunction()
