#include "alps/survey.h"

static void
ask(struct survey *survey, struct apbasil *apbasil)
{
	struct basil_request request = { survey->agreed ? BASIL_INVENTORY : BASIL_ENGINE,
		.version = survey->version };

	apbasil_ask(apbasil, &survey->call, &request, apbasil->clock());
}

void
survey_begin(struct survey *survey, struct apbasil *apbasil)
{
	if (!survey->agreed)
		survey->version = BASIL_NEWEST;
	ask(survey, apbasil);
}

/* An engine too old to list its versions speaks the one that it has just answered in. */
static int
agree(struct survey *survey, unsigned listed, struct error *e)
{
	for (unsigned version = 0; version <= BASIL_NEWEST; version++)
		if (listed >> version & 1) {
			survey->version = version;
			survey->agreed = true;
		}
	if (!survey->agreed && listed != 0)
		return error_set(e, "ALPS speaks none of BASIL 1.0 to 1.%d", BASIL_NEWEST);
	survey->agreed = true;
	return 0;
}

int
survey_continue(struct survey *survey, struct apbasil *apbasil, struct error *e)
{
	const struct basil_reply *reply = &survey->call.reply;

	if (reply->status == BASIL_SUCCESS && survey->agreed)
		return 1;
	if (reply->status == BASIL_SUCCESS) {
		if (agree(survey, reply->versions, e) == -1)
			return -1;
	} else if (reply->status == BASIL_PERMANENT && !survey->agreed && survey->version > 0) {
		survey->version--;
	} else {
		/* ALPS may have been replaced by another release. */
		survey->agreed &= reply->status != BASIL_PERMANENT;
		return error_set(e, "no inventory from ALPS: %s", reply->words.text);
	}
	ask(survey, apbasil);
	return 0;
}

int
survey_take(struct survey *survey, struct apbasil *apbasil, struct error *e)
{
	int rc = 0;

	for (survey_begin(survey, apbasil); rc == 0; rc = survey_continue(survey, apbasil, e))
		apbasil_wait(apbasil);
	return rc == -1 ? -1 : 0;
}
