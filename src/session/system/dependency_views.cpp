#include "base/text.h"
#include "session/routines/stored.h"
#include "session/system/view_declaration.h"
#include "tsql/parser.h"
#include "tsql/references.h"

namespace tarn::session {
namespace {

using tsql::NameInUse;

bool is_built_in(const NameInUse& used, bool resolved) {
  const std::string_view schema = used.name.from_end(1);
  if (equals_ignoring_case(schema, "sys")) return true;
  if (system_view_id(schema.empty() ? default_schema : schema, used.name.last())) return true;
  if (resolved || !schema.empty()) return false;
  return used.use == NameInUse::Use::Called ||
         (used.use == NameInUse::Use::Executed && ascii_lower(used.name.last()).starts_with("sp_"));
}

Rows dependencies(const ViewContext& context) {
  constexpr int object_class = 1;
  constexpr std::string_view class_name = "OBJECT_OR_COLUMN";
  Rows rows;
  const auto add = [&](const catalog::View& user, const std::vector<NameInUse>& names, bool schema_bound) {
    context.state.connection.throw_if_cancelled();
    if (!viewer_has(context.state, Permission::ViewDefinition, Securable::of(context.database, user))) return;
    for (const NameInUse& used : names) {
      const std::optional<Object> found = object_named_by(context.state, context.database, user, used.name);
      if (is_built_in(used, found.has_value())) continue;
      const auto part = [&](size_t position) {
        return Cell::only_if(!used.name.from_end(position).empty(), used.name.from_end(position));
      };
      const bool depends_on_caller = used.use == NameInUse::Use::Executed && used.name.from_end(1).empty();
      rows.push_back({user.id, 0, object_class, class_name, schema_bound, object_class, class_name, part(3), part(2),
                      part(1), part(0), found && !depends_on_caller ? Cell(found->id) : null, 0, depends_on_caller,
                      false});
    }
  };
  for (const catalog::View& view : context.state.catalog().views(context.database)) {
    const tsql::syntax::ViewDefinition definition = tsql::parse_view(view.definition);
    add(view, tsql::names_in_use(definition), definition.schema_bound);
  }
  for (const catalog::Routine& routine : context.state.catalog().routines(context.database)) {
    const auto stored = find_stored(context.state, {context.database, routine.schema.name, routine.name});
    add(routine, tsql::names_in_use(*stored.value().syntax), false);
  }
  return rows;
}

}  // namespace

std::vector<SystemView> dependency_views() {
  return {
      {"sys", "sql_expression_dependencies", dependencies,
       "referencing_id int, referencing_minor_id int, referencing_class tinyint, referencing_class_desc nvarchar(60), "
       "is_schema_bound_reference bit, referenced_class tinyint, referenced_class_desc nvarchar(60), "
       "referenced_server_name sysname, referenced_database_name sysname, referenced_schema_name sysname, "
       "referenced_entity_name sysname, referenced_id int, referenced_minor_id int, is_caller_dependent bit, "
       "is_ambiguous bit"},
  };
}

}  // namespace tarn::session
