#pragma once

#include <functional>

#include "session/access/actor.h"
#include "session/system/listing.h"
#include "session/system/objects.h"
#include "session/system/views.h"

// What the files that declare system views have in common.
namespace tarn::session {

struct SystemView {
  std::string_view schema;
  std::string_view name;
  Rows (*rows)(const ViewContext&);
  std::string columns;
};

// One for each subject, in a file of that name.
std::vector<SystemView> activity_views();
std::vector<SystemView> insight_views();
std::vector<SystemView> server_views();
std::vector<SystemView> object_views();
std::vector<SystemView> column_views();
std::vector<SystemView> constraint_views();
std::vector<SystemView> standard_views();
std::vector<SystemView> driver_views();
std::vector<SystemView> routine_views();
std::vector<SystemView> dependency_views();
std::vector<SystemView> empty_views();
std::vector<SystemView> host_views();
std::vector<SystemView> principal_views();
std::vector<SystemView> protection_views();
std::vector<SystemView> storage_views();
std::vector<SystemView> cluster_views();

/// The system views themselves, each with its list of columns.
std::vector<std::pair<Object, std::string_view>> system_objects(const ViewContext& context);

template <auto first, auto second>
Rows both(const ViewContext& context) {
  Rows rows = first(context);
  for (std::vector<Cell>& row : second(context)) rows.push_back(std::move(row));
  return rows;
}

/// Takes microseconds since 1970.
Cell datetime_cell(std::optional<int64_t> time);

/// Tells the client of a table that cannot be read, and goes on, so that it does not hide the others.
void for_each_table(const ViewContext& context, const std::function<void(const catalog::Table&)>& visit);

/// The constraints of these kinds, with their tables.
void for_each_constraint(const ViewContext& context, std::initializer_list<catalog::Constraint::Kind> kinds,
                         const std::function<void(const catalog::Table&, const Object&)>& visit);

struct ListedColumn {
  const Object& owner;
  /// Null for a view's.
  const catalog::Table* table;
  const catalog::Column& column;
  int id;
  const catalog::Constraint* default_constraint;

  const SqlType& type() const { return column.declared_type(); }
  Cell collation() const { return Cell::only_if(type().is_text(), type().collation.name()); }
  Cell default_text() const {
    return default_constraint != nullptr ? Cell(parenthesized(default_constraint->expression)) : null;
  }
};

/// Those of tables and of views.
void for_each_column(const ViewContext& context, const std::function<void(const ListedColumn&)>& visit);
/// Those that table functions return.
void for_each_function_column(const ViewContext& context, const std::function<void(const ListedColumn&)>& visit);

/// What a foreign key refers to: the table, and its key with that key's index id.
struct Reference {
  std::shared_ptr<const catalog::Table> table;
  int index_id = 0;
  const catalog::Constraint* key = nullptr;
};

/// Leaves out a foreign key whose table or key has gone, as one in a lakehouse may.
void for_each_reference(const ViewContext& context,
                        const std::function<void(const catalog::Table&, const Object&, const Reference&)>& visit);

/// The columns of `sys.objects`, which other views start with.
inline constexpr std::string_view object_columns =
    "name sysname, object_id int, principal_id int, schema_id int, parent_object_id int, type char(2), "
    "type_desc nvarchar(60), create_date datetime, modify_date datetime, is_ms_shipped bit";
std::vector<Cell> object_row(const ViewContext& context, const Object& object, std::initializer_list<Cell> more = {});
inline std::string object_columns_and(std::string_view more) {
  return std::string(object_columns).append(", ").append(more);
}

}  // namespace tarn::session
