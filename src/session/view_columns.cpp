#include "session/view_columns.h"

#include "base/override.h"
#include "session/statement_environment.h"
#include "session/writing/held_results.h"
#include "tsql/binder.h"

namespace tarn::session {
namespace {

namespace syntax = tsql::syntax;

/// `bind` takes the object's name and an environment in which it needs no permission.
template <typename Entry, typename Bind>
std::vector<ResultColumn> described(State& state, const Entry& entry, const Bind& bind) {
  Options describing = state.options;
  describing.format_only = true;
  describing.implicit_transactions = false;
  const Override own_options(state.options, describing);
  const Variables none;
  HeldResults unheard;
  const Override nobody(state.catalog().viewer, nullptr);
  StatementEnvironment environment(state, none, unheard);
  environment.described = Securable::of(state.catalog().database_named(entry.database), entry);
  return bind(syntax::Name{{entry.database, entry.schema.name, entry.name}}, environment);
}

std::vector<ResultColumn> select_all(const syntax::Name& name, StatementEnvironment& environment) {
  const syntax::Select everything{.items = {{}},
                                  .from = std::make_shared<syntax::TableReference>(syntax::NamedTable{name})};
  return tsql::bind_select({std::make_shared<syntax::Query>(syntax::Query{.body = everything})}, environment).columns;
}

}  // namespace

std::vector<ResultColumn> view_columns(State& state, const catalog::View& view) {
  return described(state, view, select_all);
}

bool binds_without(State& state, const catalog::View& view, int table, const std::string& column) try {
  described(state, view, [&](const syntax::Name& name, StatementEnvironment& environment) {
    environment.trusted = true;
    environment.forbidden_column = {table, column};
    return select_all(name, environment);
  });
  return true;
} catch (const Error&) {
  return false;
}

std::vector<ResultColumn> function_columns(State& state, const StoredRoutine& function) {
  return described(state, function.entry, [&](const syntax::Name& name, StatementEnvironment& environment) {
    return tsql::function_columns(name, *function.syntax, environment);
  });
}

}  // namespace tarn::session
