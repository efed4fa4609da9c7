#include "daemon/store/sqlite.h"

#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>

#include "daemon/store/page_checksums.h"

namespace shaderlog::daemon {
namespace {

// It keeps the WAL's index in memory, so a database opens even on a full disk.
constexpr const char* kVfs = "unix-excl";
constexpr int kBusyTimeoutMs = 1000;

[[noreturn]] void FailOn(const std::string& path, sqlite3* database, int result) {
  switch (result) {
    case SQLITE_FULL:
      throw SystemError(ENOSPC, "write " + path);
    case SQLITE_BUSY:
      throw SystemError(EBUSY, "lock " + path);
    case SQLITE_NOMEM:
      throw SystemError(ENOMEM, "use " + path);
    case SQLITE_READONLY:  // SQLite keeps no errno for this.
      throw SystemError(access(path.c_str(), W_OK) != 0 ? errno : EACCES, "write " + path);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR: {
      if (sqlite3_extended_errcode(database) == SQLITE_IOERR_DATA)
        Fail<DatabaseDamaged>("a page of {} fails its checksum", path);
      const int code = sqlite3_system_errno(database);
      throw SystemError(code != 0 ? code : EIO, "use " + path);
    }
    default:
      Fail<DatabaseDamaged>("{} is damaged: {}", path, sqlite3_errmsg(database));
  }
}

int Check(sqlite3* database, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
  FailOn(sqlite3_db_filename(database, "main"), database, result);
}

}  // namespace

void Statement::Finalizer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Statement::Statement(sqlite3* database, std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  Check(database,
        sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  statement_.reset(statement);
}

void Statement::Bind(std::span<const SqlValue> values) {
  sqlite3_stmt* statement = statement_.get();
  sqlite3_reset(statement);
  int index = 0;
  for (const SqlValue& value : values) {
    ++index;
    const auto* bytes = std::get_if<std::string_view>(&value);
    Check(sqlite3_db_handle(statement),
          bytes != nullptr
              ? sqlite3_bind_blob64(statement, index, bytes->data(), bytes->size(), SQLITE_TRANSIENT)
              : sqlite3_bind_int64(statement, index, static_cast<int64_t>(std::get<uint64_t>(value))));
  }
}

bool Statement::Step() {
  return Check(sqlite3_db_handle(statement_.get()), sqlite3_step(statement_.get())) == SQLITE_ROW;
}

uint64_t Statement::Number(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Statement::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Database::Closer::operator()(sqlite3* database) const { sqlite3_close(database); }

Database::Database(const std::string& path, Pages pages) {
  sqlite3* database = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &database,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                     pages == Pages::kChecksummed ? PageChecksumVfs(kVfs) : kVfs);
  database_.reset(database);
  if (result != SQLITE_OK) FailOn(path, database, result);
  sqlite3_busy_timeout(database, kBusyTimeoutMs);
  if (pages == Pages::kPlain) return;
  // These take effect only in a new database.
  RunScript(fmt::format("PRAGMA page_size = {}", kPageBytes));
  int reserved = kPageChecksumBytes;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
}

bool Database::TryCheckpoint() {
  sqlite3* database = database_.get();
  sqlite3_busy_timeout(database, 0);
  const int result =
      sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(database, kBusyTimeoutMs);
  return result != SQLITE_BUSY && Check(database, result) == SQLITE_OK;
}

void Database::RunScript(const std::string& sql) {
  Check(database_.get(), sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::Run(const std::string& sql, std::span<const SqlValue> values) {
  auto found = compiled_.find(sql);
  if (found == compiled_.end()) found = compiled_.emplace(sql, Statement(database_.get(), sql)).first;
  found->second.Bind(values);
  found->second.Step();
}

Statement Database::Select(std::string_view sql, std::initializer_list<SqlValue> values) {
  Statement statement(database_.get(), sql);
  statement.Bind(values);
  return statement;
}

// SQLite has already rolled back after some errors, and then this fails harmlessly.
void Database::RollBack() { sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

}  // namespace shaderlog::daemon
