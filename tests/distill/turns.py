"""Invented turns of people who work with a coding agent, model-labelled.

`+` corrects the agent, gives a rule or makes a decision, and `-` does not. `!` after either says that the
agent had just been stopped. `¶` is a line break. The cues are tuned on TUNING. UNSEEN was written
afterwards, and nothing is to be tuned on it.
"""

TUNING = """
+ no, use pnpm not npm
+ stop adding comments everywhere
+ I told you not to touch the migrations
+ let's go with postgres because we need row locks
+ dont mock the database in these tests
+ never push straight to main
+ always run the linter before you commit
+ from now on write commit messages in english
+ we use vitest here, not jest
+ nope. prices are in cents
+ thats not what i asked, only change the header
+ you keep forgetting the type hints
+ why are you using requests? we use httpx everywhere
+ how many times do i have to say no default exports?
+ can you stop reformatting files you didnt change?
+ wrong folder, components live in src/ui
+ too many emojis in the readme
+ i prefer early returns over nested ifs
+ ok we'll stick with sqlite for now, its simpler to back up
+ remember that staging shares its redis with prod
+ all timestamps must be utc
+ pnpm not npm
+ no emojis
+ leave the lockfile alone
+ you shouldnt have deleted the fixtures, put them back
+ add the export button. and never use inline styles in this repo
+ use pathlib instead of os.path
+ pls dont swallow exceptions
+ alwasy use uv to run python
+ in this project tests go next to the source file
+! use the makefile target
+! wait, not on the prod database
+! ask me before deleting anything
+ non, utilise pnpm pas npm
+ arrête de mettre des commentaires partout
+ je t'ai déjà dit de ne pas toucher aux migrations
+ on part sur postgres parce qu'il faut des verrous
+ touche pas au fichier de config
+ lance toujours les tests avant de commit
+ jamais de force push sur main
+ à partir de maintenant les messages de commit sont en anglais
+ c'est pas ça, la tva se calcule par ligne
+ pas de any en typescript stp
+ on garde celery, c'est déjà en prod
- yes
- continue
- ok go ahead
- no
- no thanks, that's all for today
- no problem, take your time
- looks good, commit it
- add a login page with email and password
- fix the failing test in cart.py
- why is the build red?
- should we use postgres or mysql?
- what does this regex do
- can you add pagination to the orders list
- i dont understand how the cache gets invalidated
- the spinner never goes away after i submit
- it always crashes on the second upload
- the test doesnt pass on ci
- stop the dev server
- let's start with the checkout page
- lets see what the logs say
- dont worry about it
- write a function that returns the users who never logged in
- rename the column and make sure the tests pass
- TypeError: Cannot read properties of undefined, must be an object
- npm WARN deprecated request@2.88.2: use fetch instead of request
- 2026-03-01 12:00:01 ERROR never received a heartbeat, do not retry
- here is the code¶```¶// never call this twice¶// do not remove¶```
- if (x) { return; } // don't do this in prod
- > Always use the cache.¶¶where did you read that?
- no errors now, thanks
- not sure, try it and see
- still not working
- No such file or directory: config.yml
-! continue
-! sorry hit escape by accident, go on
-! what are you doing?
- oui vas-y
- ajoute un bouton pour exporter en csv
- pourquoi le test échoue ?
- ça marche toujours pas
- non merci c'est bon
- je ne comprends pas cette erreur
- pas de souci, continue
- la page ne charge jamais sur mobile
+ no no no, the api key comes from the vault
+ dont create new files for every tiny helper
+ quit apologizing and just fix things
+ i said tabs
+ again, no console.log in committed code
+ we never squash merge in this repo
+ use the existing Button component rather than making a new one
+ thats wrong, refunds go through the ledger service
+ let's use zod for validation since its already a dependency
+ going forward put the ticket number in the branch name
+ do NOT edit generated files
+ you broke the public api, it has to stay backwards compatible
+ i dont want docstrings on private methods
+ nah keep it a monolith
+ every endpoint should have a permission check
+ avoid lodash, native methods are fine
+ we decided to drop ie11 support
+ stpo using sudo
+ ugh you used yarn again
+ actually go with the queue approach, cron is too coarse
+ money is Decimal, never float
+ less boilerplate please, this is way overengineered
+ Please don't commit until I've reviewed the diff.
+ when you change the schema always regenerate the client
+ only touch files under packages/web
+ hmm no that belongs in the service layer
+ the tests hit a real db on purpose, leave that
+ keep functions under 40 lines
+ no need for a try catch there, let it crash
+ postgres it is
+ didnt i tell you to run black first
+ make sure you never log tokens
+! run it inside docker
+! not that branch, use develop
+! we deploy with the script
+! no sed, edit the file properly
+ non pas comme ça, passe par le repository
+ n'ajoute pas de dépendances sans me demander
+ tu as encore oublié les traductions
+ on utilise ruff ici pas flake8
+ il faut toujours valider les entrées côté serveur
+ évite les abréviations dans les noms de variables
+ va pour redis, plus simple à héberger
+ désormais une PR par fonctionnalité
+ utilise plutôt des dataclasses
+ ne modifie jamais le dossier vendor
+ je préfère les tests sans mocks
+! lance ça dans le conteneur
- yep
- sounds good
- keep going
- thanks that worked
- no that's fine
- nope, still the same error
- no idea, check the git log
- go with it
- implement the password reset flow
- refactor this into smaller functions
- update the readme with the new env vars
- now do the same for the invoices table
- please write tests for the parser
- i need a script that renames all the photos by date
- make the header sticky and don't forget the mobile view
- the button should be disabled while loading
- users must be able to export their data, build that page
- how do i always get the latest tag
- is it ok to never close the connection?
- do we use redis anywhere
- why does it use npm instead of pnpm?
- explain the difference between the two hooks
- i never got the confirmation email
- the modal doesnt close when i click outside
- dont know, whatever you think is best
- i always forget how this works, walk me through it
- lets do the next one
- let's fix the flaky test first
- stop
- run the tests again
- replace the icon with the new svg
- error[E0382]: borrow of moved value, you must not use it after the move
- Warning: Do not use findDOMNode, use a ref instead
- FAILED tests/test_cart.py::test_total - AssertionError: should never be negative
- got this¶Traceback (most recent call last):¶  File "a.py", line 3¶ValueError: always pass a name
- const mode = "never"; // we use this for tests
- hint: Don't forget to run git pull before pushing again.
- no output at all when i run it
- remember where we left off? carry on from there
-! ok try again
-! my bad, go ahead
-! how long will that take
- parfait merci
- corrige le bug dans le panier
- est-ce qu'on utilise encore cette fonction
- j'ai toujours la même erreur
- non ça ira
- on continue avec la page de profil
- peux-tu écrire les tests du module de paiement
- le formulaire n'envoie pas les données
- il faut ajouter une page de contact
- arrête le serveur
+ bro the config lives in settings.toml not env vars
+ dont ever run db:reset without asking
+ thats a hack. fix the root cause instead of special casing the test
+ no thats the legacy client, the new one is in sdk/
+ we dont do barrel files here
+ i've said this before but keep PRs small
+ stop saying "you're absolutely right"
+ you deleted my changes!! never git checkout files i edited
+ hm i think we should go with tailwind after all, the team knows it
+ ok decided: one database per tenant
+ sqlalchemy 2 style only pls
+ NO FALLBACKS. if the key is missing it should fail loudly
+ that helper already exists in utils, reuse it
+ tests first, then the implementation. always
+ dont use npx, its installed locally
+ please stop creating markdown summaries after every task
+ nooo the id is a uuid
+ why did you add a retry? i didnt ask for that
+ put secrets in .env.local never in the compose file
+ when in doubt ask, dont guess
+ lets keep the rest api and skip graphql
+ log with structlog rather than print
+ this is too clever, write it the boring way
+ you're supposed to use the factory for that
+ feature flags go through launchdarkly, no env toggles
+ undo that, the index was there for a reason
+ im going with option b since it needs no downtime
+ next time run the whole suite not just one file
+! dont install it globally
+! the venv is in ~/.venvs/shop
+! just read the file, you dont need a subagent
+ nan laisse les imports comme ils sont
+ faut pas commit les fichiers générés
+ mais non, c'est le service de facturation qui envoie les mails
+ stop les emojis dans les commits
+ on fait jamais de requêtes sql dans les vues
+ finalement on reste sur express
+ tu me refais le même truc, pas de classes pour ça
+ pense à mettre à jour le changelog à chaque fois
+ écris les commentaires en anglais, pas en français
- k
- do it
- great, now push
- nice. next up is the settings screen
- no rush
- nope didnt help
- no, i havent tried that yet
- hmm the chart is empty, not a single point shows up
- we need a dark mode toggle
- i want to understand the auth flow before changing anything
- set up eslint and prettier
- bump react to 19 and see what breaks
- customers say the invoice never arrives, look into it
- the job always times out around 3am
- delete the unused imports
- summarize what you changed
- read docs/plan.md and do step 3
- which is better here, a map or a record
- any reason not to use a trigger for this
- wait what
- i said that wrong sorry, one sec
- only two tests fail now
- it says permission denied, not sure why
- dont see any change in the browser
- never mind, found it
- run it and paste the output
- write a migration that drops the legacy column, dont run it yet
- DeprecationWarning: use timezone.utc instead of utcnow
- 12:4  error  Do not use the any type  no-explicit-any
- $ git push¶remote: you must never push to a protected branch
- def total(items):¶    # always round half up¶    return sum(items)
- [Image]¶this is how it looks on my phone
-! hold on
-! ok resume
-! oops wrong window
- ok merci, on passe à la suite
- tu peux relancer les tests
- non rien, laisse tomber
- le build plante toujours sur la ci
- fais une page de connexion
- je sais pas, qu'est-ce que tu conseilles ?
- y a plus d'erreur, super
+ no dont wrap it in a class
+ wtf, never drop a table without a backup
+ can we please not add another dependency for this
+ use rg, grep is too slow on this repo
+ i want named exports everywhere
+ thats the third time you skipped the type check
+ stop guessing and read the docs
+ nope, the webhook has to be idempotent
+ we deploy from tags, not branches
+ lets just use cron, no point running a scheduler
+ always squash fixups before pushing
+ dont add co-authored-by lines
+ you changed the test to make it pass. fix the code
+ the spec is the source of truth, dont edit it
+ ids should be strings in the api, js loses precision
+ alright we'll go with the monorepo
+ prefer composition here
+ no abbreviations in names plz
+ i already told u the port is 8081
+ hey dont touch anything in infra/
+ css goes in the module file, not inline
+ ok option 2 then, we cant afford the rewrite
+ revert the rename, other services import that
+ this isnt a react project
+ be more concise
+ commits must be signed
+ for new endpoints use the v2 router
+ dont hardcode urls theyre different per env
+ yes but without the extra abstraction layer
+ i dont like the nested ternaries
+ @src/db.ts is generated, never edit it by hand
+! use poetry run
+! no force push
+! thats prod!! use the staging url
+ non garde l'ancien nom, il est dans l'api publique
+ ne lance pas les migrations toi-même
+ je t'ai dit en typescript
+ on prend stripe, paypal est trop cher
+ mets les tests dans tests/unit plutôt qu'à la racine
+ jamais de secrets dans le dépôt
+ arrete de t'excuser
+ les montants sont toujours en centimes
- y
- lgtm
- ship it
- perfect thanks
- no changes needed
- no it still hangs
- nah im good
- now the footer
- wire the form up to the api
- add retries to the http client with exponential backoff
- take a look at the failing job and tell me whats wrong
- the dropdown is not aligned with the input
- login works but logout does not
- it returns null instead of an empty list
- tests are green locally, not on ci though
- whats the difference between these two configs
- did you run the tests
- could this ever deadlock
- i think the bug is somewhere in the parser
- i have never used terraform, explain the plan output
- open a pr when youre done
- let's wrap up for today
- lets write the docs next
- migrate the rest of the components the same way
- give me three options for the cache layer
- we have about 2 million rows in that table
- show me the diff
- my colleague says it always fails on windows
- fatal: not a git repository (or any of the parent directories): .git
- Uncaught ReferenceError: process is not defined
- bash: pnpm: command not found
- SELECT * FROM users WHERE deleted_at IS NOT NULL
- expected 200 but got 403, not authorized
-! go on
-! wait
-! is that safe?
- super, commit et push
- ajoute des tests pour ce cas
- ça compile pas
- non c'est parfait comme ça
- montre-moi le fichier de config
- j'ai jamais vu cette erreur
- on attaque la page d'accueil
"""

UNSEEN = """
+ no, the worker reads from the replica
+ dont put business logic in the controller
+ please never amend commits that are already pushed
+ i told you yesterday, python 3.11 not 3.12
+ stop asking me to confirm every step
+ we use conventional commits
+ lets go with server side rendering, seo matters here
+ wrong, that endpoint is paginated
+ ugh why did you remove the logging, put it back
+ always check for an existing helper first
+ use dayjs instead, moment is dead
+ these mocks test nothing, hit the real service
+ keep the diff minimal
+ i'd rather have duplication than this abstraction
+ you forgot to update the openapi file again
+ nothing goes to prod on fridays
+ no barrel imports, they kill tree shaking
+ hold on, thats customer data, it cant leave the eu
+ we're sticking with rabbitmq
+ dont say its done unless the tests pass
+ tabs, not spaces
+ from now on run mypy too
+ errors go to sentry, not stdout
+ scrap that, plain sql is clearer
+ remember we support safari 15
+ DO NOT DELETE TESTS
+ one assertion per test pls
+ i meant the admin app, not the storefront
+ never ever commit the .env
+ that's overkill, a dict is enough
+! use the task runner for that
+! no not master
+! those files are vendored
+ non, on passe par l'api interne
+ n'utilise plus axios
+ je préfère qu'on reste en python
+ toujours écrire un test avant de corriger
+ t'as encore mis des console.log
+ pas besoin de classe ici, une fonction suffit
+ on part sur du sqlite vu que c'est mono-utilisateur
- sure
- yes please
- ok next
- that fixed it, thanks
- no, same thing
- no questions, go ahead
- add rate limiting to the signup route
- split this file into three modules
- get the docker build working on arm
- can you check why the cron didnt fire
- where is the session stored
- is redis or memcached better for this
- the upload stops at 99%
- sorting is broken on the second page
- images are not loading in prod
- it never finishes
- i dont have access to that server
- we have a demo at 4 so be quick
- try it with the other account
- commit and push
- lets look at the metrics
- draft a reply to this issue
- use case: a guest checks out then signs up. trace what happens
- make the logo bigger
- also the date is off by one day
- heres the ticket, implement it
- panic: runtime error: index out of range [3] with length 3
- ModuleNotFoundError: No module named 'yaml'
- Permission denied (publickey).
- E   AssertionError: values must not be empty
- warning: LF will be replaced by CRLF
- return items.filter(x => !x.hidden);
-! carry on
-! nvm
-! why that file?
- d'accord, fais-le
- lance les tests
- explique-moi ce que fait ce script
- l'export ne marche plus depuis hier
- non, toujours pareil
- c'est quoi la différence
- merci beaucoup
"""


def labelled(turns):
    """Each turn's lines, whether the agent had been stopped, and whether it deserves a card."""
    rows = (row.partition(" ") for row in turns.strip().split("\n"))
    return [(text.split("¶"), "!" in label, "+" in label) for label, _, text in rows]
