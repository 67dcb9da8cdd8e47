/** Everyday English and programming words, commonest first by rough judgement. Not counted from any data. */
export const COMMON_WORDS = `
the to a and it is we that this in you can I of for not do be with on if but what so have are should now then just
also as or there let's all use make don't when from would like add how why no yes need an only at one please check
change changes file files test tests code commit run new want think fix about sure does was will me by up out see
other more they them which any some into same still it's that's again first before after because instead
could did here look get work update remove branch error right good where something using already way maybe actually
these those has had been than too being our your my each both between without while even really always never
review comment comments issue issues function create message current next another everything anything nothing
doesn't didn't isn't can't won't shouldn't wouldn't aren't wasn't haven't there's what's I'm I've I'd I'll we're you're
explain implement implementation continue push merge main command version case cases example different
try keep move show give take tell write read find start call set mean know go say put help working works used needs
added changed fixed failing fails failed running looks seems makes sense better possible correct wrong
user users data type name line lines part plan step steps option options default config configuration logic
problem question approach existing missing local remote latest last second two three other's multiple single separate
through during against since until under over back down off else though however either whether rather
probably currently correctly properly directly automatically completely exactly basically especially manually
repo repository project directory folder path package module method class variable value values string field
output input result results request response server client database query table schema api endpoint
documentation docs readme description summary details context information feedback suggestion suggestions
refactor rename replace delete revert rebase resolve address handle handling support return returns include
investigate verify validate validation understand suggest describe summarize compare consider ensure confirm
build install release deploy script tool tools agent model prompt session state status process system
feature behavior behaviour performance security dependency dependencies environment integration unit coverage
commits branches errors functions messages commands versions examples things thing stuff time times
conflicts conflict warning warnings lint linter linting format formatting logs logging debug failure failures bug bugs
good great okay thanks thank sorry yeah hmm wait well fine nice cool perfect sounds ahead
many much most less few little bit lot every own such very quite pretty enough almost
might must may going doing done getting making trying looking having adding creating happening writing reading checking
happens happen happened means says shows uses wants gets goes takes creates contains exists exist needed expected
made found got said thought tried seen given written created updated removed deleted moved merged pushed committed
called based supposed related mentioned implemented generated installed enabled disabled required defined stored
open close stop finish apply save load send pull fetch clone copy edit print display render parse generate
simple simpler simplify easy easier hard clear clean cleanup small smaller large larger big bigger long longer short
specific general generic similar original previous following actual real whole entire full empty
necessary unnecessary important relevant available useful helpful reasonable valid invalid broken unused
consistent duplicate duplicated duplication redundant optional additional explicit explicitly temporary
list number order point reason idea solution difference place side end top bottom left rest
interface structure pattern design architecture component components library framework application service
parameter parameters argument arguments flag flags setting settings property object array index key keys
helper helpers constant constants types methods fields variables packages modules classes objects
history changelog workflow pipeline action actions github git diff patch hash tag upstream origin master
staged unstaged uncommitted untracked squash stash checkout reset amend worktree hook hooks
content contents text markdown json yaml html css typescript javascript python docker
page button screen window terminal editor browser image screenshot color style layout header footer
token tokens authentication authorization permission permissions credentials account login password access
cache memory storage network connection timeout retry thread event events handler callback async
source target reference references link links entry entries item items element record records
section paragraph sentence word words title note notes document documents report task tasks todo
instead anymore anyway somewhere anywhere everywhere somehow sometimes someone everyone anyone
above below inside outside within across around along together later earlier once twice yet ago today
itself yourself myself their its his her who whatever whenever unless otherwise therefore although
allow allows avoid prevent provide require depend depends break breaks cause causes causing affect
improve improvement improvements optimize reduce increase extract split combine reuse rewrite restore
enable disable configure initialize define declare export import execute trigger detect track store
ignore skip leave pass passes passing fail throw catch match matches filter sort search select
discuss discussion decide decision agree assume assumption expect believe guess wonder wondering remember
notice noticed figure identify analyze analysis research explore evaluate propose prefer recommend recommendation
reproduce regression crash exception panic stack trace race condition edge scenario situation
compatibility compatible backwards migration migrate legacy deprecated upgrade updates updating
production development staging testing benchmark benchmarks mock fixture assertion assertions
locally globally instead initially originally previously recently finally immediately eventually
definitely obviously apparently essentially generally usually typically simply slightly potentially
specifically separately differently successfully accordingly carefully quickly easily fully mostly
able unable ready worth likely unlikely safe true false null undefined old recent
fast faster slow slower quick high higher low lower level best worse bad weird strange confusing confused
complex complicated complexity minimal proper appropriate obvious interesting potential unrelated unexpected
public private internal external global shared common custom standard normal regular basic
complete initial final remaining individual various several certain particular
functionality mechanism strategy operation operations instance instructions requirements specification
alternative alternatives concern concerns findings questions problems reasons ideas thoughts opinion answer
progress priority scope goal purpose impact risk benefit cost limit size length count amount
location position direction beginning middle future moment minute minutes seconds hours day days
people person team customer developer developers reviewer machine platform provider plugin extension
codebase binary template metadata payload format protocol resource resources container cluster
directories folders paths names requests responses projects features scripts checks calls runs
removing changing updating moving showing calling passing starting building keeping fixing loading saving sending
thinking talking asking saying seeing waiting taking giving coming pushing committing merging generating implementing
started stopped finished worked looked wanted asked checked tested passed returned loaded saved sent shown
handled resolved addressed applied included introduced modified renamed replaced configured supported
documented described discussed suggested reviewed verified detected triggered ignored skipped tracked
includes requires supports handles provides removes adds writes reads starts stops keeps comes becomes
modify adjust tweak switch turn drop bring come become stay follow focus proceed prepare introduce
inspect examine measure monitor mention clarify elaborate outline draft publish submit upload download
convert transform extend expose hide wrap override overwrite append insert attach connect restart resume rerun
compile bump sync scan mark fill pick choose accept reject cancel abort undo redo solve learn ask talk feel seem
consistency readability visibility overview explanation definition signature convention naming wording
fallback workaround placeholder boilerplate abstraction wrapper middleware frontend backend runtime
identifier prefix suffix timestamp date number integer boolean struct enum loop block statement expression
parallel concurrent background interactive automatic manual dynamic static hardcoded configurable
correctness efficient expensive stable flaky stale outdated obsolete dead ugly verbose concise
setup installation deployment execution generation creation detection verification comparison selection
success successful failure mistake typo exactly regardless regarding according except including
double per via etc e.g. i.e. PR PRs CI CLI URL UI ID README.md
`;
