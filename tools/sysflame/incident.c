#include "incident.h"

/* Each CPU is compared with its own past, since other CPUs can have other work. */
static bool fold_baselines(const struct incident *incident,
			   const struct incident_settings *settings, struct folding folding,
			   struct folded *folded)
{
	double duration_seconds = incident->profile.cpu_seconds / cpus_count(&incident->cpus);
	size_t capture_stack_count = folded->stacks.count;

	FOR_EACH_CPU (cpu, &incident->cpus) {
		if (!baseline_fold(&settings->baselines[cpu], settings->watch_frequency,
				   duration_seconds, folding, folded)) {
			folded->stacks.count = capture_stack_count;
			return false;
		}
	}
	return true;
}

struct incident_summary incident_summarize(const struct incident *incident,
					   const struct incident_settings *settings)
{
	struct incident_summary summary = { incident, settings->frequency,
					    .has_user_stacks = settings->user_stacks };
	struct folding folding = { settings->names, settings->user_stacks,
				   (double)settings->frequency,
				   .class_counts = summary.class_counts };

	profile_fold(&incident->profile, folding, &summary.folded);
	for (size_t i = 0; i < SAMPLE_CLASSES; i++)
		summary.taken_count += summary.class_counts[i];
	summary.has_baseline = fold_baselines(incident, settings, folding, &summary.folded);
	folded_sort(&summary.folded);
	folded_round(&summary.folded);
	summary.functions = findings_of_functions(&summary.folded);
	summary.tasks = findings_of_tasks(&summary.folded);
	return summary;
}

void incident_summary_release(struct incident_summary *summary)
{
	findings_release(&summary->functions);
	findings_release(&summary->tasks);
	folded_release(&summary->folded);
}
