# Each fuzzer is built from the sources of its parser alone.
if(NOT TARN_FUZZ)
  # Only so that clang-tidy knows how they compile.
  file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)
  add_library(fuzzers OBJECT EXCLUDE_FROM_ALL ${fuzzers})
  target_include_directories(fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzzers PRIVATE tarn_base)
  return()
endif()

add_compile_options(-w -ffunction-sections -fdata-sections -fsanitize=fuzzer-no-link)
add_link_options(-fsanitize=fuzzer -Wl,--gc-sections -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR}/src SYSTEM ${CMAKE_PREFIX_PATH}/include)
link_directories(${CMAKE_PREFIX_PATH}/lib)

# Gives the batches of the sources that match some patterns.
function(fuzzed_sources result)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM ARGN APPEND .cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  tarn_batch(sources)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

fuzzed_sources(sources base/* types/* scalar/characters)
add_library(fuzz_base STATIC ${sources})
target_link_libraries(fuzz_base PUBLIC fmt simdutf icui18n icuuc)
add_library(fuzz_entry OBJECT fuzzer.cpp)

# Literals are read by the conversions.
fuzzed_sources(sources scalar/binary_form scalar/collation_precedence scalar/conversion* scalar/date_* scalar/decimal scalar/kernel scalar/lengths
  scalar/moment scalar/number_text scalar/rows scalar/sharing)
add_library(fuzz_conversions STATIC ${sources})
target_link_libraries(fuzz_conversions PUBLIC fuzz_base)
fuzzed_sources(sources dax/scalars/conversions dax/scalars/dates dax/scalars/format* dax/scalars/operators scalar/culture/*)
add_library(fuzz_dax_values STATIC ${sources})
target_link_libraries(fuzz_dax_values PUBLIC fuzz_conversions)
fuzzed_sources(sources delta/data_file delta/deleted_rows delta/deletion_vector delta/value_text delta/write/new_files
  delta/write/random_uuid storage/parallel storage/uri)
add_library(fuzz_vectors STATIC ${sources})
target_link_libraries(fuzz_vectors PUBLIC fuzz_base roaring z)

function(tarn_fuzzer name)
  cmake_parse_arguments(fuzzer "" "" "SOURCES;LIBRARIES" ${ARGN})
  if(fuzzer_SOURCES)
    fuzzed_sources(own_sources ${fuzzer_SOURCES})
  endif()
  add_executable(${name} ${name}.cpp ${own_sources})
  target_link_libraries(${name} PRIVATE fuzz_entry fuzz_base ${fuzzer_LIBRARIES})
endfunction()

tarn_fuzzer(tds SOURCES tds/* LIBRARIES ssl crypto iconv)
tarn_fuzzer(tsql SOURCES catalog/access/permissions tsql/batches tsql/lexer tsql/parser tsql/secrets tsql/syntax tsql/grammar/*
  LIBRARIES fuzz_conversions)
tarn_fuzzer(dax SOURCES dax/syntax/* LIBRARIES fuzz_dax_values)
tarn_fuzzer(tmdl SOURCES dax/definition/* LIBRARIES fuzz_dax_values)
tarn_fuzzer(log_actions
  SOURCES delta/bounds delta/json_actions delta/partition_values delta/protocol delta/schema delta/schema_json
    delta/statistics
  LIBRARIES fuzz_vectors simdjson)
tarn_fuzzer(deletion_vectors LIBRARIES fuzz_vectors)
tarn_fuzzer(pages SOURCES columnstore/hybrid_decoder columnstore/snappy)
