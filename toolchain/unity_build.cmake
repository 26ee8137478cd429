# The messages' C++ is mostly headers, which this has the compiler read once, not for each message.
include_guard(GLOBAL)

function(_unity_build)
  # The files of rosidl_generator_c cannot be joined, as they define the same static names.
  foreach(part generator_py typesupport_c typesupport_cpp typesupport_fastrtps_c
      typesupport_fastrtps_cpp typesupport_introspection_c)
    if(TARGET ${PROJECT_NAME}__rosidl_${part})
      set_target_properties(${PROJECT_NAME}__rosidl_${part}
        PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
  endforeach()
  # Nor can these, which would use a nested message's template before it is specialised.
  if(TARGET ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp)
    target_precompile_headers(${PROJECT_NAME}__rosidl_typesupport_introspection_cpp
      PRIVATE <algorithm> <array> <memory> <stdexcept> <string> <vector>)
  endif()
endfunction()

cmake_language(DEFER CALL _unity_build)
