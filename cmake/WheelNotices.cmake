# Copies the notices of the third-party code in a wheel into its
# .dist-info/licenses. They come from the packages that the code came from, at
# Debian's paths.

# install_notices(<folder> <file>...)
function(install_notices folder)
  foreach(notice ${ARGN})
    if(EXISTS ${notice})
      install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${folder}
        COMPONENT python EXCLUDE_FROM_ALL)
    elseif(SEGOPS_BUILD_DIR)
      message(FATAL_ERROR "A wheel for others needs the notice ${notice}")
    else()
      message(WARNING "The wheel will lack the notice ${notice}")
    endif()
  endforeach()
endfunction()

set(doc /usr/share/doc)
set(common /usr/share/common-licenses)
# Some notices are only at the top of a header.
set(support /usr/lib/llvm-22/include/llvm/Support)
install_notices(llvm ${doc}/llvm-22-dev/copyright ${common}/Apache-2.0 ${common}/BSD
  ${support}/ConvertUTF.h ${support}/xxhash.h)
install_notices(libstdc++ ${doc}/libstdc++6/copyright ${common}/GPL-3)

file(GLOB nanobind_info ${NB_DIR}-*.dist-info)
install_notices(nanobind ${nanobind_info}/licenses/LICENSE
  ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)

# auditwheel adds this library.
if(SEGOPS_BUILD_DIR)
  install_notices(zstd ${doc}/libzstd1/copyright)
endif()
