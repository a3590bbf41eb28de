#include "session/access/authorization.h"
#include "session/definition/statements.h"
#include "session/interpreter.h"

namespace tarn::session {

int64_t Interpreter::perform(const tsql::syntax::Definition& definition) {
  return std::visit(
      [&](const auto& statement) -> int64_t {
        if constexpr (requires(StatementContext& context) { report(context, statement); }) {
          return read([&](StatementContext& context) {
            authorize(context, definition);
            return report(context, statement);
          });
        } else {
          constexpr bool counts_rows = !std::is_void_v<decltype(define(std::declval<StatementContext&>(), statement))>;
          const auto work = [&](StatementContext& context) -> std::optional<int64_t> {
            if (state_.options.format_only) return std::nullopt;
            authorize(context, definition);
            if (state_.fabric_strict) strict::check_definition(context, definition);
            using Statement = std::decay_t<decltype(statement)>;
            if constexpr (std::is_same_v<Statement, tsql::syntax::CreateTable> ||
                          std::is_same_v<Statement, tsql::syntax::CreateTableAs>) {
              hide_outer_temporary_table(context, statement.name);
            }
            if constexpr (counts_rows) {
              return define(context, statement);
            } else {
              define(context, statement);
              return std::nullopt;
            }
          };
          return change(work, StatementEnd::Kind::Insert);
        }
      },
      definition);
}

}  // namespace tarn::session
