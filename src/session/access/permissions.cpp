// GRANT, DENY, REVOKE and ALTER AUTHORIZATION.
#include "session/access/impersonation.h"
#include "session/access/messages.h"
#include "session/access/statements.h"
#include "tsql/messages.h"

namespace tarn::session {
namespace {

namespace errors = messages::access;
using catalog::Directory;
using catalog::Grant;
using catalog::SecurableClass;
using tsql::syntax::ChangePermissions;
using Action = ChangePermissions::Action;

bool suits(Permission permission, const ListedSecurable& target) {
  using enum Permission;
  if (!declaration_of(permission).suits(target.securable.kind)) return false;
  if (target.securable.kind != SecurableClass::Object) return true;
  const bool holds_rows = target.table || target.view;
  const bool gives_rows = holds_rows || (target.routine && *target.routine >= catalog::RoutineKind::InlineFunction);
  if (permission == Execute) return target.routine && !gives_rows;
  if (permission == Select) return gives_rows;
  if (permission == Unmask) return target.table.has_value();
  return holds_rows || (permission != Insert && permission != Update && permission != Delete);
}

/// Takes back what a principal has passed on of a permission, and what those have passed on in turn.
void revoke_from_chain(std::vector<Grant>& grants, const Grant& source) {
  for (std::vector<int> grantors{source.grantee}; !grantors.empty();) {
    const int grantor = grantors.back();
    grantors.pop_back();
    std::erase_if(grants, [&](const Grant& grant) {
      const bool follows = grant.grantor == grantor && grant.permission == source.permission &&
                           grant.state != Grant::State::Denied &&
                           (source.column.empty() || grant.column == source.column);
      if (follows && grant.state == Grant::State::Grantable) grantors.push_back(grant.grantee);
      return follows;
    });
  }
}

/// One who does not control the securable changes only what it has itself granted.
void put(std::vector<Grant>& grants, Grant wanted, const ChangePermissions& statement, bool controls) {
  const Action action = statement.action;
  std::vector<Grant> replaced;
  std::erase_if(grants, [&](const Grant& grant) {
    if (grant.grantee != wanted.grantee || grant.permission != wanted.permission) return false;
    if (!controls && grant.grantor != wanted.grantor) return false;
    // What is said of a table replaces what was said of its columns, but no GRANT lifts their DENY.
    const bool is_covered = wanted.column.empty() && (action != Action::Grant || grant.state != Grant::State::Denied);
    if (grant.column != wanted.column && !is_covered) return false;
    replaced.push_back(grant);
    return true;
  });
  for (Grant& old : replaced) {
    const bool was_grantable = old.state == Grant::State::Grantable;
    if (action == Action::Grant) {
      if (was_grantable && old.column == wanted.column) wanted.state = old.state;
      continue;
    }
    if (was_grantable && !statement.cascade) throw Error(errors::cascade_needed);
    if (was_grantable) revoke_from_chain(grants, old);
    if (was_grantable) old.state = Grant::State::Granted;
    if (statement.grant_option) grants.push_back(old);
  }
  if (action != Action::Revoke) grants.push_back(std::move(wanted));
}

/// So that one column can be revoked from a grant of the whole.
void spread_over_columns(StatementContext& context, const ListedSecurable& target, std::vector<Grant>& grants,
                         const Grant& revoked) {
  const std::vector<catalog::Column> columns = columns_in(context.state, target);
  for (Grant& grant : std::exchange(grants, {})) {
    if (grant.grantee != revoked.grantee || grant.permission != revoked.permission || !grant.column.empty()) {
      grants.push_back(std::move(grant));
      continue;
    }
    for (const catalog::Column& column : columns) grants.emplace_back(grant).column = column.name;
  }
}

std::vector<std::string> columns_of(StatementContext& context, const ListedSecurable& target,
                                    const ChangePermissions::Item& item, Action action) {
  if (item.columns.empty()) return {""};
  const auto record = record_of(context.transaction, target.securable);
  std::vector<std::string> columns;
  for (const std::string& written : item.columns) {
    const bool is_recorded =
        action == Action::Revoke && std::ranges::count(record->grants, written, &Grant::column) > 0;
    if (columns.emplace_back(is_recorded ? written : column_named(context.state, target, written)).empty()) {
      throw Error(messages::invalid_column, written);
    }
  }
  return columns;
}

}  // namespace

void apply(StatementContext& context, const ChangePermissions& statement) {
  const Rights& rights = context.environment.rights();
  const ListedSecurable target = require_securable(context.state, statement.on);
  const Securable& securable = target.securable;
  const Directory directory(context.transaction, securable.is_of_server() ? "" : securable.database);
  const int self = securable.is_of_server() ? rights.subject().login : rights.user_in(context.state.database);
  const int owner = rights.owner_of(securable);
  const bool controls = rights.can_grant(Permission::Control, securable);
  int grantor = controls ? owner : self;
  if (!statement.grantor.empty()) grantor = new_owner_named(context, directory, statement.grantor).id;
  const Grant::State state = statement.action == Action::Deny ? Grant::State::Denied
                             : statement.grant_option         ? Grant::State::Grantable
                                                              : Grant::State::Granted;
  for (const ChangePermissions::Item& item : statement.items) {
    if (!suits(item.permission, target)) {
      throw Error(errors::unsuited_permission, declaration_of(item.permission).name, securable.name);
    }
    for (const std::string& column : columns_of(context, target, item, statement.action)) {
      if (!controls && (statement.action == Action::Deny || !rights.can_grant(item.permission, securable, column))) {
        throw Error(errors::grant_denied);
      }
      for (const std::string& name : statement.principals) {
        const catalog::Principal grantee = grantee_named(context, directory, name, statement.action == Action::Grant);
        const bool is_public = grantee.name == "public";
        if (grantee.is_role && !is_public && directory.is_built_in(grantee.id))
          throw Error(errors::fixed_grantee, name);
        if (!is_public && (grantee.id == self || grantee.id == owner || directory.is_built_in(grantee.id))) {
          context.sink.message(Error(errors::needless_grant, name));
          continue;
        }
        change_record(context, securable, [&](catalog::AccessRecord& record) {
          const Grant grant{grantee.id, grantor, item.permission, state, column};
          if (statement.action == Action::Revoke && !column.empty() && controls) {
            const auto is_its_own = [&](const Grant& one) {
              return one.grantee == grant.grantee && one.permission == grant.permission && one.column == column;
            };
            if (std::ranges::none_of(record.grants, is_its_own))
              spread_over_columns(context, target, record.grants, grant);
          }
          put(record.grants, grant, statement, controls);
        });
      }
    }
  }
}

void apply(StatementContext& context, const tsql::syntax::ChangeOwner& statement) {
  const Rights& rights = context.environment.rights();
  const ListedSecurable target = require_securable(context.state, statement.of);
  const Securable& securable = target.securable;
  const bool is_database = securable.kind == SecurableClass::Database;
  const bool is_fixed = securable.kind == SecurableClass::Schema ? securable.name == "dbo"
                        : securable.kind == SecurableClass::Role
                            ? Directory(context.transaction, securable.database).is_built_in(target.id)
                            : securable.database == "master";
  if (is_fixed) throw Error(errors::built_in, securable.name);
  if (!declaration_of(Permission::TakeOwnership).suits(securable.kind) ||
      (statement.owner.empty() && securable.kind != SecurableClass::Object)) {
    throw Error(errors::unsuited_permission, "TAKE OWNERSHIP", securable.name);
  }
  require(rights, Permission::TakeOwnership, securable);
  const Directory directory(context.transaction, is_database ? "" : securable.database);
  // Going back to the schema's owner hands it over too.
  const catalog::Principal owner = new_owner_named(
      context, directory,
      statement.owner.empty() ? directory.find(rights.owner_of(*securable.holder())).value().name : statement.owner);
  if (is_database && owner.is_role) throw Error(errors::no_login, owner.name);
  change_record(context, securable, [&](catalog::AccessRecord& record) {
    record.owner = statement.owner.empty() ? 0 : owner.id;
    // As on SQL Server, what was granted on it goes. What was denied stays.
    if (!is_database)
      std::erase_if(record.grants, [](const Grant& grant) { return grant.state != Grant::State::Denied; });
  });
}

}  // namespace tarn::session
