"""The words that name a secret, and those used to talk about one, in many languages."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.replace("\n", ",").split(",") if phrase.strip())


# Labels in lower case, by what they name. A space may also be `_` or `-`. A label may end a longer word.
LABELS = {
    "phrase": _phrases("""
        passphrase, pass phrase, seed phrase, recovery phrase, secret phrase, mnemonic, phrase de passe
        phrase secrète, passsatz, frase de paso, frase de contraseña, frase secreta, frase segreta
        wachtwoordzin, парольная фраза, кодовая фраза, パスフレーズ, 密码短语, 助记词
    """),
    "password": _phrases("""
        password, passwords, passwd, pasword, pword, pswd, psw, passcode, pwd, mysqlpass
        sshpass, pgpass, requirepass, storepass, keypass, rootpass, dbpass
        adminpass, rootpw, bindpw, masterauth, mdp, mot de passe, motdepasse, passwort, passwörter
        kennwort, contraseña
        contrasena, contrasenya, clave de acceso, senha, palavra passe, parola d'ordine, parola d’ordine
        parola di accesso, wachtwoord, hasło, haslo, heslo, geslo, lozinka, lösenord, passord, adgangskode
        kodeord, salasana, jelszó, şifre, şifresi, sifre, parolă, kata sandi, kata laluan, mật khẩu, пароль
        пароля, паролем, парола, лозинка, κωδικός πρόσβασης, סיסמה, סיסמא, كلمة المرور, كلمة السر, رمز عبور
        पासवर्ड, รหัสผ่าน, 密码, 密碼, 口令, パスワード, 暗証番号, 비밀번호, 비밀 번호, 패스워드, 암호, 비번
    """),
    # These also mean other things, such as a test's pass or a keyword, and must start a word.
    "weak": _phrases("pass, pw, psk, clave, parola, pin, pin code"),
    "login": _phrases("""
        credential, credentials, creds, login, identifiants, zugangsdaten, credenciales, credenciais
        credenziali
    """),
    "key": _phrases("""
        secret, token, bearer, key, jeton, clé api, cle api, clef api, clé d'api, clé d’api, schlüssel
        schluessel, clave api, clave de api, secreto, chave, segredo, chiave, sleutel, klucz, ключ, токен
        секрет, 密钥, 密鑰, 秘钥, 金鑰, 令牌, トークン, キー, シークレット, 토큰, 시크릿, api 키
    """),
}

# What comes between a label and its value in a sentence.
VERBS = (
    r"is(?: now| still)?|was|(?:set|changed|reset) to|est|ist|lautet|es|era|é|è|to|jest|je|är|er|это|[—–-]"
)

# Whole values that only name the thing.
LABEL_WORDS = _words("""
    pass password passwd passphrase pwd secret token test redacted masked hidden value motdepasse mot_de_passe
    mdp passwort kennwort contraseña contrasena clave senha wachtwoord hasło haslo пароль
""")

# Whole values that give a type or a state.
STATE_WORDS = _words("""
    none null nil true false str string text bytes bool boolean number integer varchar undefined any object
    secretstr secretbytes
    required optional empty blank unchanged n/a todo tbd yes no unset unknown same changed rotated
    reset expired missing hashed encrypted enabled disabled generated random default bcrypt scrypt done
    passed failed invalid incorrect wrong removed revoked stored configured provided omitted vault keychain
    keyring keepass bitwarden 1password lastpass prompt prompted pending updated
    aucun vide requis obligatoire inconnu inchangé modifié changé oublié oui non
    keins keines kein leer erforderlich unbekannt geändert unverändert vergessen falsch gesetzt nein
    ninguna vacía obligatoria obligatorio requerida requerido desconocida cambiada incorrecta opcional
    nenhuma vazia obrigatória obrigatório alterada incorreta não nessuna vuota obbligatoria richiesta cambiata
    geen leeg verplicht vereist onbekend gewijzigd vergeten brak puste wymagane zmienione nieznane
    нет пусто пустой обязателен обязательно неизвестен изменён изменен сброшен неверный требуется скрыт
""")

# A sentence has these, and a phrase of words drawn by lot has few.
FUNCTION_WORDS = _words("""
    a an and are as at be been but by can could does for from had has have here how if in into is it its just
    may more must my new not now of old on once only or our per should since so some than that the their then
    there these they this to was we were what when where which while will with would you your all each every
    after before both also still never always again about without within under over out yet too very
    le la les un une des du de dans pour par avec sur est et ou pas que qui au aux celui chez
    der die das dem den ein eine einen im ist und oder nicht mit von vom bei beim für auf aus wird wurde noch
    el los las del en con para por una está que sin uma com não pelo pela dos nos nel nella della che gli
    het een van voor bij niet naar wordt nie się dla jest przez jak от на из для не по как или при это
""")

# No passphrase is about these.
TALK_WORDS = _words("""
    password passwords passphrase passwd secret secrets credential credentials token key keys login username
    user users account administrator owner ask see use used uses using set get check enter type typed read
    stored saved kept same via vault keychain keyring keepass bitwarden 1password lastpass manager env
    environment variable file config settings field flag flags option options argument parameter param
    prompt prompts prompted input stdin required requires optional minimum maximum min max least length
    characters chars letters digits hash hashed hashes hashing encrypted encrypt decrypt encryption bcrypt
    salted plain plaintext generated rotated rotate changed change reset expired expires invalid incorrect
    wrong missing empty none default defaults string auth authentication validation policy protected
    provided given needed needs works working fails failed error forgot confirm please match matches sent
    shared above below instead support supported supports disabled enabled removed unknown unchanged
    strength rules form page server database
    passe voir demander stocké coffre même caractères fichier généré
    passwort kennwort siehe fragen steht liegt gespeichert tresor zeichen mindestens geändert erforderlich
    contraseña ver preguntar pregunta pedir guardada gestor caracteres mínimo misma
    senha veja perguntar cofre mesma vedi chiedere chiedi salvata caratteri stessa
    wachtwoord zie vraag staat kluis tekens minimaal hasło haseł patrz zapytaj znaków minimum zapisane
    пароль паролей см спросить спроси уточнить хранится хранилище символов минимум
""")
