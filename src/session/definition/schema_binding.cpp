#include "session/definition/schema_binding.h"

#include <algorithm>

#include "base/text.h"
#include "delta/write/random_uuid.h"
#include "session/definition/messages.h"
#include "session/system/objects.h"
#include "session/view_columns.h"
#include "tsql/parser.h"
#include "tsql/references.h"

namespace tarn::session {
namespace {

namespace errors = messages::definition;

std::vector<catalog::View> views_bound_to(StatementContext& context, const Securable& object) {
  if (object.is_temporary()) return {};
  const catalog::Database database = context.transaction.database_named(object.database);
  std::vector<catalog::View> views = context.transaction.views(database);
  std::erase_if(views, [&](const catalog::View& view) {
    if (!is_schema_bound(view)) return true;
    return std::ranges::none_of(
        tsql::names_in_use(tsql::parse_view(view.definition)), [&](const tsql::NameInUse& used) {
          const std::optional<Object> found = object_named_by(context.state, database, view, used.name);
          return found && found->securable(database).key == object.key;
        });
  });
  return views;
}

/// Its name, unless that is not for the user to know.
std::string shown_name(StatementContext& context, const catalog::View& view) {
  const catalog::Database database = context.transaction.database_named(view.database);
  return context.environment.may_know(database, Securable::of(database, view)) ? view.name : "withheld";
}

/// Nothing if it does not bind.
std::optional<std::vector<std::string>> column_names(StatementContext& context, const catalog::View& view) try {
  const Override as_dbo(context.state.actor,
                        std::make_shared<const Actor>(catalog::Subject{0, view.database, catalog::principals::dbo}));
  std::vector<std::string> names;
  for (const ResultColumn& column : view_columns(context.state, view)) names.push_back(column.name);
  return names;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

bool is_schema_bound(const catalog::View& view) {
  return !view.is_external_table && ascii_lower(view.definition).find("schemabinding") != std::string::npos &&
         tsql::parse_view(view.definition).schema_bound;
}

void refuse_if_bound(StatementContext& context, const Securable& object) {
  const std::vector<catalog::View> views = views_bound_to(context, object);
  if (!views.empty()) throw Error(errors::bound_by_view, object.name, shown_name(context, views.front()));
}

// Only binding tells whose column a name means, so the view is tried with the column under another name.
void refuse_if_column_is_bound(StatementContext& context, const catalog::TableEntry& table, const std::string& column) {
  const Securable securable = Securable::of(context.transaction.database_named(table.database), table);
  for (const catalog::View& view : views_bound_to(context, securable)) {
    const auto names = column_names(context, view);
    const size_t before = context.transaction.savepoint();
    context.transaction.alter_table(table, catalog::RenameColumn{column, delta::random_uuid()});
    const bool needs_it = column_names(context, view) != names;
    context.transaction.roll_back_to(before);
    if (needs_it) throw Error(errors::column_has_dependent, shown_name(context, view), column);
  }
}

}  // namespace tarn::session
