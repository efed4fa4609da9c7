#include "viewer-cli/commands/listing_command.h"

#include <unistd.h>

#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/flags.h"

namespace shaderlog::cli {

Column RunIdColumn(const Filter& filter) {
  return {"RUN", NamesSeveralRuns(filter) ? Column::kNumber : Column::kHidden};
}

Syntax ListingCommand::Declare() { return {WithFilters({ListingFormatFlag(json_)}, terms_)}; }

int ListingCommand::Execute(const Places& places) {
  filter_ = Filter::Parse(terms_);
  Client client = ConnectOrLaunch(places);
  Output out(STDOUT_FILENO);
  Listing listing(out, Columns());
  List(client, listing);
  listing.Flush();
  return 0;
}

}  // namespace shaderlog::cli
