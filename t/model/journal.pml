/*
 * Appending and packing, as in lib/spool/journal_*.c and append.c.
 *
 * Each step is one system call, so any process may sleep between two for as long as
 * the others take, or never take another, which is a crash. A lookup may say "no such
 * file" falsely, a listing may be old, and a link may work yet report failure.
 *
 * Checked: no number is given to two appends, so an acknowledged one is never lost;
 * none gets two numbers; and what any reader sees is that one order.
 *
 * Each guard can be taken away, and then the check must fail:
 *	-DLINK_FROM_ANYWHERE	drafts outlive their bucket
 *	-DPLAIN_MKDIR		a bucket is not made out of the previous one's drafts
 *	-DTRUST_FAILURE		a failed link means "taken by another"
 */
#define SIZE 2		/* appends in a bucket */
#define BUCKETS 3
#define NUMBERS 6
#define WRITERS 2
#define NONE 255

byte loose[NUMBERS];	/* journal/B/N: an append's id, or 0 */
byte packed[NUMBERS];	/* journal/B.pack */
bool bucket[BUCKETS];
bool drafts[BUCKETS];
byte draft[WRITERS] = NONE;	/* the bucket that holds each writer's draft */

byte order[NUMBERS];	/* not on disk: who first had each number */

/* Leaves what number n holds in got, or 0 if this host cannot see it yet. */
inline read(n)
{
	if
	:: got = loose[n]
	:: got = 0
	fi;
	if
	:: got == 0 && !drafts[n / SIZE] -> got = packed[n]
	:: got == 0 -> skip
	:: else -> skip
	fi;
	assert(got == 0 || got == order[n])
}

inline make_next_bucket(n)
{
	atomic {
		if
#ifdef PLAIN_MKDIR
		:: !bucket[n / SIZE + 1] ->
#else
		:: !bucket[n / SIZE + 1] && drafts[n / SIZE] ->
#endif
			bucket[n / SIZE + 1] = true;
			drafts[n / SIZE + 1] = true
		:: else -> skip
		fi
	}
}

inline link(n)
{
	atomic {
		failed = true;
		if
		:: draft[me] != NONE && bucket[n / SIZE] && loose[n] == 0 ->
			assert(order[n] == 0);
			assert(!linked);
			linked = true;
			order[n] = id;
			loose[n] = id;
			if
			:: failed = false
			:: skip
			fi
		:: else -> skip
		fi
	}
}

proctype writer(byte me; byte appends)
{
	byte id = 10 * (me + 1), next, got;
	bool linked, failed;

	do
	:: appends == 0 || next == NUMBERS - 1 -> break
	:: else ->
		atomic {
			if
#ifdef LINK_FROM_ANYWHERE
			:: draft[me] == NONE -> draft[me] = 0
#else
			:: draft[me] == NONE && drafts[next / SIZE] -> draft[me] = next / SIZE
#endif
			:: else -> skip
			fi
		};
		if
		:: draft[me] != NONE && (next + 1) % SIZE == 0 -> make_next_bucket(next)
		:: else -> skip
		fi;
		link(next);
#ifdef TRUST_FAILURE
		got = (failed && order[next] != 0 -> 1 : (failed -> 0 : id));
#else
		read(next);
#endif
		atomic {
			if
			:: got == id ->		/* acknowledged */
				assert(order[next] == id);
				draft[me] = NONE;
				linked = false;
				appends--;
				id++;
				next++
			:: got != id && got != 0 -> next++
			:: else -> skip
			fi;
			got = 0;
			failed = false
		}
	od
}

proctype packer()
{
	byte b, i;

	for (b : 0 .. BUCKETS - 2) {
		atomic {
			loose[b * SIZE + SIZE - 1] != 0;
			for (i : 0 .. SIZE - 1) { packed[b * SIZE + i] = loose[b * SIZE + i] }
		};
		/* A directory can be removed only once it is empty. */
		atomic {
#ifndef LINK_FROM_ANYWHERE
			for (i : 0 .. WRITERS - 1) { draft[i] = (draft[i] == b -> NONE : draft[i]) };
#endif
			drafts[b] = false
		};
		for (i : 0 .. SIZE - 1) { loose[b * SIZE + i] = 0 };
		bucket[b] = false
	}
}

/*
 * A reader keeps nothing but its number, so one look at any number, at any moment, stands
 * for all readers. Whatever has been given a number must be there to be found.
 */
proctype reader()
{
	byte n, got;

	atomic {
		select (n : 0 .. NUMBERS - 2);
		assert(order[n] == 0 || loose[n] == order[n] || packed[n] == order[n])
	};
	read(n);
	atomic { n = 0; got = 0 }
}

init
{
	atomic {
		bucket[0] = true;
		drafts[0] = true;
		run writer(0, 4);
		run writer(1, 1);
		run reader();
		run packer()
	}
}
