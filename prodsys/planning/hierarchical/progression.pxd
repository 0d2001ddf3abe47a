cimport cython
from prodsys.containers cimport FloatVector, Heap, IntVector
from prodsys.database.tables cimport Database
from prodsys.database.words cimport Words
from prodsys.matching.joins cimport Join
from prodsys.planning.hierarchical.claims cimport Claims
from prodsys.planning.hierarchical.crowding cimport Crowding
from prodsys.planning.hierarchical.stage cimport Stage
from prodsys.planning.hierarchical.trail_space cimport TrailSpace
from prodsys.planning.lifted.numbering cimport Sequences
from prodsys.planning.lifted.space cimport StepJoin
from prodsys.search.algorithm cimport Search

cdef double inf, _STALE, _DELAY
cdef int _MATCH, _STEP, _CALL, _TAIL_CALL, _RETURN, _WRITTEN, _NEAREST, _GUIDED, _NO_CHILD, _NO_MATCH_YET, _HEAD
cdef int _FEW_MATCHES, _MANY_MATCHES, _GROWTH, _SPARE_CALLS, _NEW, _PUT_OFF, _DONE
cdef int _FOR_A_GOAL, _ROW_WORK, _ITEM_WORK

cdef class Progression(Search):
    cdef TrailSpace _trail
    cdef Database _database
    cdef list _stages, _outer_hopes
    cdef Stage _top
    cdef int _order, _batch
    cdef bint _is_guided
    cdef Claims _claims
    cdef Crowding _crowding
    cdef Sequences _items, _calls, _answers, _seen
    cdef Words _item, _key, _values, _other
    cdef FloatVector _costs, _outer
    cdef IntVector _lengths, _fates, _last_waiting, _last_answer, _earlier, _stack, _fresh, _legs
    cdef IntVector _latest, _makers, _floors, _open
    cdef int _leg, _leg_count
    cdef Heap _heap
    cdef public double bound
    cdef readonly IntVector failures
    cdef readonly Stage busiest
    cdef readonly int last, furthest, deepest
    @cython.locals(stage=Stage, most=cython.longlong)
    cpdef step(self)
    @cython.locals(stage=Stage)
    cpdef tuple arguments(self, int number)
    cpdef Stage stage_of(self, int item)
    cpdef int state_of(self, int item) except -1
    cpdef tuple values(self, int item)
    cpdef double cost_of(self, int item) noexcept
    cpdef int caller(self, int number) except -2
    cdef int _next_item(self) except? -1
    cdef _judge(self, int item, Stage stage)
    cdef bint _is_hopeless(self, Stage stage, int call, int state) except -1
    @cython.locals(first=Stage)
    cdef _expand(self, int item, Stage stage)
    @cython.locals(is_found=cython.bint, otherwise=Stage)
    cdef _match(self, int item, Stage stage)
    @cython.locals(count=cython.longlong, following=Stage, has_more=cython.bint, join=Join)
    cdef bint _add_matches(self, int item, Stage stage, long long most) except -1
    @cython.locals(longest=cython.longlong, join=StepJoin)
    cdef _take(self, int item, Stage stage, long long most)
    @cython.locals(count=cython.longlong)
    cdef long long _take_by(self, int item, Stage stage, StepJoin join, long long most) except -1
    cdef bint _has_match(self, Stage stage) except -1
    cdef int _leave_rest(self, int item, Stage stage, long long listed) except -1
    @cython.locals(trail=TrailSpace)
    cdef int _judge_novelty(self, int leg) except -1
    cdef void _new_leg(self) noexcept
    @cython.locals(callee=Stage, following=Stage)
    cdef _call(self, int item, Stage stage)
    cdef bint _must_begin_again(self, int call, int own) except -1
    @cython.locals(cost=cython.double)
    cdef _enter(self, int item, Stage stage, int call)
    cdef _answer(self, int item, Stage stage)
    @cython.locals(returning=Stage, stage=Stage)
    cdef _deliver(self, int answer, int waiting)
    cdef _go_on(self, int item, Stage stage, int call, int state, int arrival, double cost, long long length)
    cdef int _spread(self, Stage stage, Words item) except -1
    cdef int _pick_given(self, Stage stage, Words item) except -1
    cdef int _begin(self, Stage stage, int call, int state) except -1
    cdef double _left(self, Stage stage) noexcept
    cdef double _rank(self, Stage stage, int call, int state, double cost) noexcept
    cdef int _queue(self, int entry, Stage stage, Words item, double cost, long long age) except -1
    cdef _add(self, Stage stage, int parent, int arrival, double cost, long long length)
    cdef int _add_call(self, int maker, double outer, hopes) except -1
    cdef void _reverse_fresh(self, Py_ssize_t first) noexcept
    cdef int _queue_fresh(self) except -1
    cdef int _fail(self, int item) except -1
