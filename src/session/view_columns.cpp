#include "session/view_columns.h"

#include "base/override.h"
#include "session/statement_environment.h"
#include "session/writing/held_results.h"
#include "tsql/binder.h"

namespace tarn::session {

std::vector<ResultColumn> view_columns(State& state, const catalog::View& view) {
  namespace syntax = tsql::syntax;
  Options describing = state.options;
  describing.format_only = true;
  describing.implicit_transactions = false;
  const Override own_options(state.options, describing);
  const Variables none;
  HeldResults unheard;
  const Override nobody(state.catalog().viewer, nullptr);
  StatementEnvironment environment(state, none, unheard);
  environment.described = Securable::of(state.catalog().database_named(view.database), view);

  const syntax::NamedTable table{{{view.database, view.schema.name, view.name}}};
  const syntax::Select everything{.items = {{}}, .from = std::make_shared<syntax::TableReference>(table)};
  return tsql::bind_select({std::make_shared<syntax::Query>(syntax::Query{.body = everything})}, environment).columns;
}

}  // namespace tarn::session
