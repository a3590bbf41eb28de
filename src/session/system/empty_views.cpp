#include "session/system/view_declaration.h"

// Views of things that Tarn refuses to make. Tools join to them all the same.
namespace tarn::session {

std::vector<SystemView> empty_views() {
  constexpr auto none = [](const ViewContext&) { return Rows(); };
  return {
      {"sys", "extended_properties", none,
       "class tinyint, class_desc nvarchar(60), major_id int, minor_id int, name sysname, value nvarchar(4000)"},
      {"sys", "sequences", none, std::string(object_columns)},
      {"sys", "symmetric_keys", none, "name sysname, principal_id int, symmetric_key_id int"},
      {"sys", "synonyms", none, object_columns_and("base_object_name nvarchar(1035)")},
      {"sys", "table_types", none, "name sysname, user_type_id int, schema_id int, type_table_object_id int"},
      {"sys", "triggers", none,
       "name sysname, object_id int, parent_class tinyint, parent_id int, type char(2), is_ms_shipped bit, "
       "is_disabled bit, is_instead_of_trigger bit"},
      {"INFORMATION_SCHEMA", "SEQUENCES", none,
       "SEQUENCE_CATALOG sysname, SEQUENCE_SCHEMA sysname, SEQUENCE_NAME sysname, DATA_TYPE sysname"},
  };
}

}  // namespace tarn::session
