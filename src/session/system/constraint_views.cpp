#include <algorithm>

#include "session/system/view_declaration.h"

// Constraints, indexes and statistics.
namespace tarn::session {
namespace {

using catalog::Constraint;
using catalog::Table;
using Kind = Constraint::Kind;

bool is_untrusted(const Constraint& constraint) { return !constraint.enforced || !constraint.trusted; }

Cell filter_of(const Constraint& index) {
  return Cell::only_if(!index.expression.empty(), parenthesized(index.expression));
}

std::string description_of(catalog::ReferentialAction action) {
  std::string text(name_of(action));
  std::ranges::replace(text, ' ', '_');
  return text;
}

Rows key_constraints(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const Table& table) {
    for (const auto& [id, key] : numbered_indexes(table)) {
      if (!key->is_index())
        rows.push_back(object_row(context, Object::of(context.state, table.entry, *key), {id, key->enforced}));
    }
  });
  return rows;
}

Rows foreign_keys(const ViewContext& context) {
  Rows rows;
  for_each_reference(context, [&](const Table&, const Object& object, const Reference& reference) {
    const Constraint& key = object.constraint.value();
    rows.push_back(object_row(context, object,
                              {reference.table->entry.id, reference.index_id, !key.enforced, false, is_untrusted(key),
                               static_cast<int>(key.on_delete), description_of(key.on_delete),
                               static_cast<int>(key.on_update), description_of(key.on_update)}));
  });
  return rows;
}

Rows foreign_key_columns(const ViewContext& context) {
  Rows rows;
  for_each_reference(context, [&](const Table& table, const Object& object, const Reference& reference) {
    const Constraint& key = object.constraint.value();
    for (size_t i = 0; i < key.columns.size(); ++i) {
      rows.push_back({object.id, i + 1, table.entry.id, column_id(table, key.columns[i]), reference.table->entry.id,
                      column_id(*reference.table, key.referenced_columns[i])});
    }
  });
  return rows;
}

Rows check_constraints(const ViewContext& context) {
  Rows rows;
  for_each_constraint(context, {Kind::Check}, [&](const Table& table, const Object& object) {
    const Constraint& check = object.constraint.value();
    const int column = check.columns.size() == 1 ? column_id(table, check.columns[0]) : 0;
    rows.push_back(object_row(
        context, object,
        {!check.enforced, false, is_untrusted(check), column, object.definition(context.state, context.database)}));
  });
  return rows;
}

Rows default_constraints(const ViewContext& context) {
  Rows rows;
  for_each_constraint(context, {Kind::Default}, [&](const Table& table, const Object& object) {
    rows.push_back(object_row(
        context, object,
        {column_id(table, object.constraint.value().columns[0]), object.definition(context.state, context.database)}));
  });
  return rows;
}

std::pair<int, std::string_view> index_type(const catalog::IndexLayout& layout) {
  if (layout.columnstore)
    return layout.clustered ? std::pair{5, "CLUSTERED COLUMNSTORE"} : std::pair{6, "NONCLUSTERED COLUMNSTORE"};
  return layout.clustered ? std::pair{1, "CLUSTERED"} : std::pair{2, "NONCLUSTERED"};
}

Rows indexes(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const Table& table) {
    const auto numbered = numbered_indexes(table);
    if (numbered.empty() || numbered[0].first != 1) {
      rows.push_back({table.entry.id, null, 0, 0, "HEAP", false, false, false, false, false, false, false, null});
    }
    for (const auto& [id, index] : numbered) {
      if (index->kind == Kind::Statistics) continue;
      const auto [type, description] = index_type(index->layout);
      rows.push_back({table.entry.id, index->name, id, type, description, index->is_unique(), false,
                      index->kind == Kind::PrimaryKey, index->kind == Kind::Unique, false, false,
                      !index->expression.empty(), filter_of(*index)});
    }
  });
  return rows;
}

Rows index_columns(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const Table& table) {
    for (const auto& [id, index] : numbered_indexes(table)) {
      if (index->kind == Kind::Statistics) continue;
      const catalog::IndexLayout& layout = index->layout;
      int position = 0;
      const auto add = [&](const std::string& column, bool is_key, bool descending) {
        ++position;
        rows.push_back({table.entry.id, id, position, column_id(table, column), is_key ? position : 0, 0, descending,
                        !is_key, 0, 0});
      };
      for (size_t i = 0; i < index->columns.size(); ++i)
        add(index->columns[i], !layout.columnstore, std::ranges::count(layout.descending, i) > 0);
      for (const std::string& column : layout.included) add(column, false, false);
      for (const catalog::Column& column : table.columns) {
        if (layout.columnstore && layout.clustered) add(column.name, false, false);
      }
    }
  });
  return rows;
}

Rows statistics(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const Table& table) {
    for (const auto& [id, index] : numbered_indexes(table)) {
      rows.push_back({table.entry.id, index->name, id, false, index->kind == Kind::Statistics,
                      !index->expression.empty(), filter_of(*index)});
    }
  });
  return rows;
}

Rows statistics_columns(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const Table& table) {
    for (const auto& [id, index] : numbered_indexes(table)) {
      for (size_t i = 0; i < index->columns.size(); ++i)
        rows.push_back({table.entry.id, id, i + 1, column_id(table, index->columns[i])});
    }
  });
  return rows;
}

}  // namespace

std::vector<SystemView> constraint_views() {
  return {
      {"sys", "key_constraints", key_constraints, object_columns_and("unique_index_id int, is_enforced bit")},
      {"sys", "foreign_keys", foreign_keys,
       object_columns_and(
           "referenced_object_id int, key_index_id int, is_disabled bit, is_not_for_replication bit, "
           "is_not_trusted bit, delete_referential_action tinyint, delete_referential_action_desc nvarchar(60), "
           "update_referential_action tinyint, update_referential_action_desc nvarchar(60)")},
      {"sys", "foreign_key_columns", foreign_key_columns,
       "constraint_object_id int, constraint_column_id int, parent_object_id int, parent_column_id int, "
       "referenced_object_id int, referenced_column_id int"},
      {"sys", "check_constraints", check_constraints,
       object_columns_and("is_disabled bit, is_not_for_replication bit, is_not_trusted bit, parent_column_id int, "
                          "definition nvarchar(max)")},
      {"sys", "default_constraints", default_constraints,
       object_columns_and("parent_column_id int, definition nvarchar(max)")},
      {"sys", "indexes", indexes,
       "object_id int, name sysname, index_id int, type tinyint, type_desc nvarchar(60), is_unique bit, ignore_dup_key "
       "bit, "
       "is_primary_key bit, is_unique_constraint bit, is_disabled bit, is_hypothetical bit, has_filter bit, "
       "filter_definition nvarchar(max)"},
      {"sys", "index_columns", index_columns,
       "object_id int, index_id int, index_column_id int, column_id int, key_ordinal smallint, partition_ordinal "
       "tinyint, "
       "is_descending_key bit, is_included_column bit, column_store_order_ordinal tinyint, data_clustering_ordinal "
       "tinyint"},
      {"sys", "stats", statistics,
       "object_id int, name sysname, stats_id int, auto_created bit, user_created bit, has_filter bit, "
       "filter_definition nvarchar(max)"},
      {"sys", "stats_columns", statistics_columns, "object_id int, stats_id int, stats_column_id int, column_id int"},
  };
}

}  // namespace tarn::session
