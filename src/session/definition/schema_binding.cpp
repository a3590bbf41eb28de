#include "session/definition/schema_binding.h"

#include <algorithm>

#include "base/text.h"
#include "session/definition/lookup.h"
#include "session/definition/messages.h"
#include "session/system/objects.h"
#include "session/view_columns.h"
#include "tsql/parser.h"
#include "tsql/references.h"

namespace tarn::session {
namespace {

namespace errors = messages::definition;

/// What a view names in its own database.
std::vector<Securable> named_by(StatementContext& context, const catalog::View& view) {
  const catalog::Database database = context.transaction.database_named(view.database);
  std::vector<Securable> named;
  for (const tsql::NameInUse& used : tsql::names_in_use(tsql::parse_view(view.definition))) {
    if (const auto found = object_named_by(context.state, database, view, used.name))
      named.push_back(found->securable(database));
  }
  return named;
}

std::vector<catalog::View> views_bound_to(StatementContext& context, const Securable& object) {
  if (object.is_temporary()) return {};
  std::vector<catalog::View> views = context.transaction.views(context.transaction.database_named(object.database));
  std::erase_if(views, [&](const catalog::View& view) {
    return !is_schema_bound(view) || std::ranges::count(named_by(context, view), object.key, &Securable::key) == 0;
  });
  return views;
}

/// Its name, unless that is not for the user to know.
std::string shown_name(StatementContext& context, const catalog::View& view) {
  const catalog::Database database = context.transaction.database_named(view.database);
  return context.environment.may_know(database, Securable::of(database, view)) ? view.name : "withheld";
}

}  // namespace

bool is_schema_bound(const catalog::View& view) {
  return !view.is_external_table && ascii_lower(view.definition).find("schemabinding") != std::string::npos &&
         tsql::parse_view(view.definition).schema_bound;
}

void require_right_to_bind(StatementContext& context, const catalog::View& view) {
  for (const Securable& named : named_by(context, view))
    require(context.environment.rights(), Permission::References, named);
}

void refuse_if_bound(StatementContext& context, const Securable& object) {
  const std::vector<catalog::View> views = views_bound_to(context, object);
  if (!views.empty()) throw Error(errors::bound_by_view, object.name, shown_name(context, views.front()));
}

void refuse_if_column_is_bound(StatementContext& context, const catalog::TableEntry& table, const std::string& column) {
  const Securable securable = securable_of(context, table);
  for (const catalog::View& view : views_bound_to(context, securable)) {
    if (!binds_without(context.state, view, table.id, column))
      throw Error(errors::column_has_dependent, shown_name(context, view), column);
  }
}

}  // namespace tarn::session
