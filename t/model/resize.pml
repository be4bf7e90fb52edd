/*
 * Requests and offers, as in lib/model/apply_resize.c and holding.c.
 *
 * journal.pml shows that appends have one order, so here a record is one atomic step.
 * Every writer first looks, then appends, and all the others may run in between. Any
 * command may crash at either point; a pass that crashes is started again.
 *
 * An elastic job and a rigid one compete for the nodes beyond the elastic job's first.
 *
 * Checked: no node has two jobs, or is handed on with a process still there; all who
 * are told an outcome are told the same, and it is what happened to the nodes; and once
 * the jobs have ended, nothing is held or pending.
 *
 * Each guard can be taken away, and then the check must fail:
 *	-DGRANT_SETTLED		a grant need not find its request pending
 *	-DWITHDRAW_GRANTED	nor need a withdrawal
 *	-DTRUST_PASS		a grant or start need not find its node free
 *	-DKEEP_OFFERS		an offer stays open when its node is taken or goes down
 *	-DOUTLIVE_JOB		requests and offers stay open when the job ends
 *	-DCLEAN_UNCITED		a report that a node is clean need not say as of when
 */
#define NODES 2
#define CHANGES 2	/* requests and offers in one run of the job, numbered from 1 */

mtype = { PENDING, MADE, WITHDRAWN, DECLINED, EXPIRED, RETRACTED };
mtype = { REQUEST, GROW_OFFER, SHRINK_OFFER, GRANT, START, EXPIRE, RETRACT, CLEAN };
mtype = { FREE, ELASTIC, LEAVING, RIGID };

/* The state that the journal folds to */
mtype use[NODES] = FREE;
byte gains, joined[NODES];	/* in place of record numbers: when the job gained the node */
bool down;		/* of the last node */
mtype kind[CHANGES + 1], outcome[CHANGES + 1];
byte offered[CHANGES + 1];
byte changes, request, offer;	/* the latest of each */
bool running = true, waiting = true, binding;

/* Not in the journal */
bool occupied[NODES];	/* the elastic job may have a process there */
bool moved[CHANGES + 1];	/* the change moved a node */
mtype heard[CHANGES + 1];

#define pending(c) (outcome[c] == PENDING)
#define available(n) (use[n] == FREE && !(down && n == NODES - 1))
#ifdef TRUST_PASS
#define fits(n) true
#else
#define fits(n) available(n)
#endif

inline when(condition, variable, value)
{
	variable = (condition -> value : variable)
}

inline tell(c, what)
{
	assert(heard[c] == 0 || heard[c] == what);
	assert(moved[c] == (what == MADE));
	heard[c] = what
}

inline open(latest, what)
{
	changes++;
	latest = changes;
	kind[latest] = what;
	outcome[latest] = PENDING
}

inline review_offers()
{
#ifdef KEEP_OFFERS
	skip
#else
	when(pending(offer) && kind[offer] == GROW_OFFER && !available(offered[offer]),
		outcome[offer], RETRACTED)
#endif
}

inline give(n, job)
{
	assert(available(n) && !occupied[n]);
	use[n] = job;
	occupied[n] = (job == ELASTIC);
	review_offers()
}

inline make(c, n)
{
	assert(running && !moved[c] && heard[c] == 0);
	outcome[c] = MADE;
	moved[c] = true;
	if
	:: kind[c] == SHRINK_OFFER -> assert(use[n] == ELASTIC); use[n] = LEAVING
	:: else -> gains++; joined[n] = gains; give(n, ELASTIC)
	fi
}

inline withdraw(c)
{
#ifdef WITHDRAW_GRANTED
	outcome[c] = WITHDRAWN;
#else
	when(pending(c), outcome[c], WITHDRAWN);
#endif
	tell(c, outcome[c])
}

/* creel-resize --grow, again and again. It waits, times out, or crashes. */
active proctype resize()
{
	byte mine;

	do
	:: atomic { running && !pending(request) && changes < CHANGES ->
		open(request, REQUEST);
		mine = request
	   };
	   atomic {
		if
		:: !pending(mine) -> tell(mine, outcome[mine])
		:: withdraw(mine)
		:: skip
		fi;
		mine = 0
	   }
	od
}

/* creel-cancel --request cites nothing, so what it saw before its append does not matter. */
active proctype cancel()
{
	atomic { request != 0 -> withdraw(request) }
}

/* creel-offer wait, and then accept, decline, or silence. */
active proctype answer()
{
	byte seen;

	do
	:: atomic { pending(offer) && seen != offer -> seen = offer };
	   atomic {
		if
		:: pending(seen) -> make(seen, offered[seen]); tell(seen, MADE)
		:: pending(seen) && !binding -> outcome[seen] = DECLINED; tell(seen, DECLINED)
		:: !pending(seen) -> tell(seen, outcome[seen])
		:: skip
		fi
	   }
	od
}

inline decide()
{
	if
	:: n = 0
	:: n = 1
	fi;
	if
	:: pending(request) && available(n) -> record = GRANT; cites = request
	:: waiting && available(n) -> record = START
	:: running && changes < CHANGES && !pending(offer) && available(n) -> record = GROW_OFFER
	:: running && changes < CHANGES && !pending(offer) && waiting && use[n] == ELASTIC ->
		record = SHRINK_OFFER
	:: pending(offer) && n == 0 -> record = EXPIRE; cites = offer
	:: pending(offer) && n == 0 -> record = RETRACT; cites = offer
	:: use[n] == LEAVING && !occupied[n] -> record = CLEAN; cites = joined[n]
	:: else -> n = 0
	fi
}

inline apply()
{
	if
#ifdef GRANT_SETTLED
	:: record == GRANT && running && fits(n) -> make(cites, n)
#else
	:: record == GRANT && pending(cites) && fits(n) -> make(cites, n)
#endif
	:: record == START && waiting && fits(n) -> waiting = false; give(n, RIGID)
	:: running && changes < CHANGES && !pending(offer) &&
		(record == GROW_OFFER && available(n) || record == SHRINK_OFFER && use[n] == ELASTIC) ->
		open(offer, record);
		offered[offer] = n;
		if
		:: binding && record == GROW_OFFER -> make(offer, n)
		:: else -> skip
		fi
	:: record == EXPIRE && pending(cites) && binding -> make(cites, offered[cites])
	:: record == EXPIRE && pending(cites) && !binding -> outcome[cites] = EXPIRED
	:: record == RETRACT && pending(cites) -> outcome[cites] = RETRACTED
#ifdef CLEAN_UNCITED
	:: record == CLEAN && use[n] == LEAVING -> use[n] = FREE; joined[n] = 0
#else
	:: record == CLEAN && use[n] == LEAVING && joined[n] <= cites -> use[n] = FREE; joined[n] = 0
#endif
	:: else -> skip
	fi
}

/* A pass makes any decision that was sound when it looked. It is as late as it likes. */
active proctype slow_pass()
{
	mtype record;
	byte n, cites;

	do
	:: atomic { decide() };
	   atomic {
		if
		:: apply()
		:: skip		/* it crashed */
		fi;
		record = 0; n = 0; cites = 0
	   }
	od
}

/* Its lock was replaced, so another works beside it. */
active proctype second_pass()
{
	mtype record;
	byte n, cites;

	do
	:: atomic { decide(); apply(); record = 0; n = 0; cites = 0 }
	od
}

inline release(n)
{
	use[n] = LEAVING;
	when(pending(offer) && kind[offer] == SHRINK_OFFER, outcome[offer], RETRACTED)
}

inline end_job()
{
	running = false;
#ifndef OUTLIVE_JOB
	when(pending(request), outcome[request], RETRACTED);
	when(pending(offer), outcome[offer], RETRACTED);
#endif
	when(use[0] == ELASTIC, use[0], LEAVING);
	when(use[1] == ELASTIC, use[1], LEAVING)
}

/* What each node sees happen. Its daemon keeps nothing in memory, so a crash only delays it. */
active [NODES] proctype node()
{
	byte n = _pid % NODES;

	do
	:: atomic { use[n] == ELASTIC -> release(n) }
	:: atomic { use[n] == LEAVING && occupied[n] -> occupied[n] = false }
	:: atomic { use[n] == RIGID -> use[n] = FREE }
	:: atomic { n == NODES - 1 && !down -> down = true; review_offers() }
	od
}

/* Whatever is still leaving can be cleaned by any pass, so nothing else may be left. */
active proctype job()
{
	atomic { changes == 0 -> if :: binding = true :: skip fi };
	atomic { end_job() };
	atomic {
		assert(!pending(1) && !pending(2));
		assert(use[0] != ELASTIC && use[1] != ELASTIC)
	}
}
