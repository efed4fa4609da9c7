#include "agent/layer/variants/coverage.h"

#include "lib/base/text.h"
#include "lib/record/limits.h"

namespace shaderlog::agent {
namespace {

constexpr size_t kMaxRemarks = 16;

std::string_view RemedyForResubmitted(const Evidence& evidence) {
  if (evidence.was_out_of_date) return "--recreate-swapchain didn't make it record them again";
  if (!evidence.presents) return "that lasts until it records again";
  return "resize its window or add --recreate-swapchain, which makes most programs record again";
}

// Why none of the added probes holds. It is empty if that is only because they have yet to run.
std::string ProblemWith(const Evidence& evidence, const Probes& added) {
  const Coverage& prepared = evidence.prepared;
  const Coverage& submitted = evidence.submitted;
  if (submitted.lacking_when_resubmitted.Overlaps(added)) return DescribeResubmitted(evidence);
  if (prepared.present.Overlaps(added) && !submitted.blocked.Overlaps(added)) return "";
  for (const Coverage* coverage : {&submitted, &prepared}) {
    if (coverage->blocked.Overlaps(added)) return DescribeObstacle(*coverage->obstacles.begin());
  }
  if (!evidence.prepared_all) return "";
  return fmt::format(
      "no shader that the program has now takes {}; it stays set for later ones, until 'set --clear'",
      added.Text());
}

std::string WhyUnseen(const Coverage& submitted) {
  if (submitted.is_settling)
    return "its commands so far were recorded before their probes were compiled, so no frame has had them "
           "yet";
  return fmt::format("the program {}, so the probes hold from when it next {}",
                     submitted.has_work ? "isn't running those shaders" : "is idle",
                     submitted.has_work ? "records a command with them" : "records a command");
}

}  // namespace

void Coverage::Add(const Coverage& more) {
  has_work |= more.has_work;
  is_settling |= more.is_settling;
  present.Add(more.present);
  lacking_when_resubmitted.Add(more.lacking_when_resubmitted);
  blocked.Add(more.blocked);
  obstacles.insert(more.obstacles.begin(), more.obstacles.end());
  unreported.insert(more.unreported.begin(), more.unreported.end());
  has_leftovers |= more.has_leftovers;
  leftovers_log |= more.leftovers_log;
  built_in_leftovers_log |= more.built_in_leftovers_log;
  remarks.insert(more.remarks.begin(), more.remarks.end());
}

std::string DescribeResubmitted(const Evidence& evidence) {
  return fmt::format(
      "the program resubmits commands that were recorded without the probes; {}. To arm it at launch, give "
      "'run' the probes and --off",
      RemedyForResubmitted(evidence));
}

std::string DescribeObstacle(std::string_view obstacle) {
  return fmt::format(
      "a pipeline or shader object goes without probes, since {}. Most get them if 'run' is given them",
      obstacle);
}

ProbeChange Judge(const Evidence& evidence, const Probes& added, const Probes& all) {
  const Coverage& submitted = evidence.submitted;
  ProbeChange answer{.probes = all};
  std::vector<std::string>& remarks = answer.remarks;
  if (!added.RewriteShaders() || submitted.present.Overlaps(added)) {
    answer.frame = evidence.frame;
  } else {
    answer.problem = ProblemWith(evidence, added);
    if (answer.problem.empty()) remarks.push_back(WhyUnseen(submitted));
  }

  if (submitted.lacking_when_resubmitted.RewriteShaders()) remarks.push_back(DescribeResubmitted(evidence));
  for (const std::string& obstacle : submitted.obstacles) remarks.push_back(DescribeObstacle(obstacle));
  if (submitted.has_leftovers) {
    remarks.push_back(
        fmt::format("the program resubmits commands that were recorded with other probes, which {}; {}",
                    submitted.leftovers_log ? "may still log" : "stay in its shaders, turned off",
                    RemedyForResubmitted(evidence)));
  }
  if (submitted.built_in_leftovers_log) {
    remarks.emplace_back(
        "a pipeline that takes probes only as it is made keeps the cleared probes, which may still log; a "
        "filter or --off leaves them out");
  }
  std::set<std::string> known = evidence.prepared.remarks;
  known.insert(submitted.remarks.begin(), submitted.remarks.end());
  remarks.insert(remarks.end(), known.begin(), known.end());

  std::erase(remarks, answer.problem);
  if (remarks.size() > kMaxRemarks) {
    remarks[kMaxRemarks] = fmt::format("and {} more; 'shaderlog runs -o json' has the run's notices",
                                       remarks.size() - kMaxRemarks);
    remarks.resize(kMaxRemarks + 1);
  }
  for (std::string& remark : remarks) remark.resize(std::min(remark.size(), kMaxTextBytes / 2));
  answer.problem.resize(std::min(answer.problem.size(), kMaxTextBytes));
  return answer;
}

}  // namespace shaderlog::agent
