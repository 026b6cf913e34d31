"""Secrets as people type them, and look-alikes that hold none. Every value is invented.

In `TYPED`, ⟦ and ⟧ enclose what is to be masked. They also keep scanners from flagging this file.
"""

import base64

LOGIN = base64.b64encode(b"ada:tulip").decode()

TYPED = {
    "commands": r"""
mysql -u root -p⟦Tulip-42⟧ shop
`mysqldump -uroot -p⟦tournesol⟧ shop > shop.sql`
docker exec db /usr/bin/mariadb -h db -P3306 -p'⟦two words⟧'
ssh db "mysql -uroot -p⟦Tulip42⟧"
mysql -u app -p ⟦Tulip-42!⟧
mysqladmin -u root password '⟦tournesol⟧'
运行mysql -p⟦Tulip42⟧即可
curl -u ada:⟦tournesol⟧ https://api.example.org
curl -sSu 'ada@example.org:⟦two words⟧' https://api.example.org
curl -X POST -H "Accept: a; b" --user=ada:⟦Tu/lip42⟧ example.org | jq .
  -u ada:⟦Tulip42⟧ \
http -a ada:⟦Tulip42⟧ example.org
wget --http-password=⟦tournesol⟧ example.org
sshpass -p ⟦tournesol⟧ ssh -p 2222 ada@box
sshpass -p'⟦Tulip 42⟧' scp a b:
docker login -u ada -p ⟦Tulip42⟧ registry.example.org
helm registry login r.example.org -u ada -p ⟦Tulip42⟧
az login --service-principal -u app -p ⟦Tulip42⟧ --tenant t
mongosh -u ada -p ⟦tournesol⟧ --authenticationDatabase admin
redis-cli -h cache -p 6379 -a ⟦tournesol⟧ ping
redis-cli AUTH ⟦Tulip42⟧
sqlcmd -S db -U sa -P '⟦Tulip42!⟧'
sqlplus scott/⟦tournesol⟧@orcl
ldapsearch -x -D cn=admin -w ⟦Tulip42⟧ -b dc=example
smbclient //nas/share -U ada%⟦Tulip42⟧
lftp -u ada,⟦Tulip42⟧ ftp.example.org
unzip -P ⟦tournesol⟧ a.zip
7z x -p⟦Tulip42⟧ a.7z
openssl pkcs12 -export -passout pass:⟦tournesol⟧
ssh-keygen -t ed25519 -N "⟦blue otter sings⟧"
keytool -list -storepass ⟦tournesol⟧ -keystore a.jks
gpg --batch --passphrase ⟦tournesol⟧ -d a.gpg
plink -pw ⟦Tulip42⟧ ada@box
htpasswd -bc .htpasswd ada ⟦tournesol⟧
htpasswd -nbB ada ⟦tournesol⟧
rabbitmqctl add_user ada ⟦tournesol⟧
nmcli dev wifi connect Home password ⟦tournesol⟧
net user ada ⟦Tulip42!⟧ /add
net use Z: \\nas\share /user:ada ⟦Tulip42⟧
xfreerdp /u:ada /p:⟦Tulip42⟧ /v:box
ConvertTo-SecureString "⟦tournesol⟧" -AsPlainText -Force
echo 'ada:⟦tournesol⟧' | sudo chpasswd
echo ⟦Tulip42⟧ | sudo -S reboot
echo "⟦tournesol⟧" | docker login -u ada --password-stdin
PGPASSWORD=⟦tournesol⟧ psql -h db
MYSQL_PWD=⟦tournesol⟧ mysql shop
anything -u ada -p ⟦Tulip42!⟧
anything --db-pass ⟦Tulip42⟧ --verbose
""",
    "HTTP": f"""
Authorization: Basic ⟦{LOGIN}⟧
curl -H 'proxy-authorization: basic ⟦{LOGIN}⟧' example.org
{{"Authorization": "Token ⟦tulip42tulip⟧"}}
{{"auth": "⟦{LOGIN}⟧"}}
Authorization: Digest username="ada", response="⟦{"0a1b" * 8}⟧"
requests.get(url, auth=("ada", "⟦tournesol⟧"))
Cookie: theme=dark; sessionid=⟦k3j4h5g6f7⟧; lang=en-US; csrftoken=⟦q1w2e3r4⟧
Set-Cookie: id=⟦a3fW9x7Qp2Lm8Zr4⟧; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/; HttpOnly
The session cookie is ⟦a3fW9x7Qp2Lm8Zr4⟧
curl -b "sid=⟦k3j4h5g6f7⟧" example.org
cookies = {{"session": "⟦k3j4h5g6f7⟧", "theme": "dark"}}
It came back with JSESSIONID=⟦{"0A1B" * 8}⟧ again
""",
    "markup": """
<password>⟦tournesol⟧</password>
<user>ada</user><db:Password type="text">⟦two words⟧</db:Password>
<adminPassword><![CDATA[⟦a<b42⟧]]></adminPassword>
<clientSecret>⟦Tulip42⟧</clientSecret>
<Kennwort>⟦Tulpe42⟧</Kennwort>
<apiKey>⟦winter-is-coming-2026⟧</apiKey>
<user name="ada" password="⟦tournesol⟧" roles="admin"/>
<add key="SmtpPassword" value="⟦tournesol⟧" />
<property value="⟦tournesol⟧" name="password"/>
<property name="connection.password">⟦tournesol⟧</property>
<key>Password</key><string>⟦tournesol⟧</string>
{"name": "DB_PASSWORD", "value": "⟦tournesol⟧"}
define('DB_PASSWORD', '⟦tournesol⟧');
os.getenv("DB_PASSWORD", "⟦tournesol⟧")
def connect(password: str = "⟦tournesol⟧"):
if password == "⟦tournesol⟧":
source.setPassword("⟦tournesol⟧");
""",
    "SQL": """
CREATE USER 'ada'@'%' IDENTIFIED BY '⟦tournesol⟧';
alter user ada identified with mysql_native_password by '⟦it''s 42⟧';
CREATE USER ada IDENTIFIED BY ⟦tournesol⟧;
create role ada with login encrypted password '⟦tournesol⟧';
CREATE LOGIN ada WITH PASSWORD = N'⟦tournesol⟧', CHECK_POLICY = OFF;
SET PASSWORD FOR 'ada'@'localhost' = PASSWORD('⟦tournesol⟧');
UPDATE users SET password = crypt('⟦tournesol⟧', gen_salt('bf'));
INSERT INTO users (name, password) VALUES ('a, b', '⟦tournesol⟧'), ('c', md5('⟦Tulip42⟧'));
Server=db;User Id=sa;Password=⟦tournesol⟧;Encrypt=true
Driver={ODBC};UID=sa;PWD=⟦Tulip42⟧;
jdbc:postgresql://db/shop?user=ada&password=⟦tournesol⟧&ssl=true
host=db user=ada password=⟦tournesol⟧ dbname=shop
jdbc:oracle:thin:scott/⟦tournesol⟧@db:1521:orcl
ada:⟦tournesol⟧@tcp(db:3306)/shop
db:5432:shop:ada:⟦tournesol⟧
machine example.org login ada password ⟦tournesol⟧
requirepass ⟦tournesol⟧
""",
    "URLs": """
postgres://app:⟦Tu/lip+42⟧@db.internal:5432/app
https://ada:⟦2026/Tulip⟧@example.org/
amqp://app:⟦/tulip/42⟧@broker
mysql://app:⟦42/tulip⟧@db/app
https://ada@example.org:⟦p@ss/w#rd⟧@git.example.org/a/@b
https://ada:⟦Tulip42⟧@example.org/package@1.2
redis://app:⟦Tulip42⟧@${HOST}
ada:⟦Tulip42⟧@10.0.0.7
""",
    "passphrases": """
Passphrase: ⟦blue otter sings loudly⟧
- **SSH key passphrase:** ⟦my otter sings in the rain⟧ (laptop)
Password: ⟦blue otter sings loudly⟧
The passphrase is ⟦blue otter sings loudly⟧.
The password is "⟦blue otter⟧".
Seed phrase: ⟦otter lamp river stone maple tiger cloud ember⟧
MNEMONIC="⟦otter lamp river stone maple tiger cloud ember frost piano wagon lemon⟧"
Phrase de passe : ⟦loutre bleue chante fort⟧
""",
    "languages": """
Passwort: ⟦Sonnenblume⟧
Das Datenbankkennwort lautet ⟦Tulpe42⟧.
Contraseña del servidor: ⟦Girasol42⟧
Clave: ⟦Girasol42⟧
A senha é ⟦Girassol42⟧
Parola d'ordine: ⟦girasole⟧
Wachtwoord = ⟦zonnebloem⟧
Hasło do bazy: ⟦Slonecznik42⟧
HASŁO: ⟦słonecznik⟧
Lösenord: ⟦solros42⟧
ŞİFRE: ⟦lale4242⟧
Mật khẩu: ⟦hoasen42⟧
**Пароль:** ⟦подсолнух⟧
Пароль от базы — ⟦Tulip42⟧
数据库密码：⟦Tulip42⟧，用户名：ada
密码是⟦Tulip42⟧。
密碼＝⟦tournesol⟧
パスワードは「⟦tournesol⟧」です
パスワード：　⟦Tulip42⟧（本番）
【パスワード】⟦Tulip-42⟧
La contraseña de la base de datos es ⟦Girasol42⟧
비밀번호는 ⟦Tulip42⟧입니다
API密钥：⟦0a1b2c3d0a1b2c3d0a1b⟧
Login: ada / ⟦Tulip42!⟧
user: ada, pass: ⟦Tulip42⟧
ROOTPASSWORD=⟦tournesol⟧
token: ⟦Qa7Zx2Lm9Wp4⟧
Password: ⟦OtterSecret1⟧
db_pass: ⟦tournesol⟧
Password: ⟦admin⟧
密码⟦tulip4242⟧
PIN: ⟦4821⟧
""",
}

TABLES = {
    "Markdown": """
| Host | **DB password** | Role |
|---|:-:|---|
| a \\| b | ⟦tournesol⟧ | admin |
| c | `⟦Tulip 42⟧` | reader2026 |
| d | ⟦Tulip42⟧ (old) | |
| e | see the vault | |
| f | — | |
| g | $PASSWORD | |

| h | unrelated | x |
""",
    "no outer bars": "User | Passwort\n--- | ---\nada | ⟦Sonnenblume⟧",
    "Chinese": "| 用户 | 密码 |\n|--|--|\n| ada | ⟦123456⟧ |\n| bob | 见保险库 |",
    "keys": "| Service | API key |\n|--|--|\n| maps | ⟦winter-is-coming-2026⟧ |",
    "AsciiDoc": "|===\n|User |Password\n\n|ada |⟦tournesol⟧\n\n|bob\n|⟦Tulip42⟧\n|===\n\n|a |unrelated",
    "AsciiDoc, a cell a line": "|===\n|Password\n|User\n\na|⟦tournesol⟧\n|adeline\n|===",
    "psql": " name | password\n------+----------\n ada  | ⟦tournesol⟧\n(1 row)",
    "CSV": 'user,password,role\nada,⟦tournesol⟧,admin\nbob,"⟦a,b42⟧",reader\nThen, we left.',
}

HARMLESS = r"""
mkdir -p build/out2 && sort -u a:b
docker run --name mysql -p 3306:3306 -u 1000:1000 mysql -p3306:3306
ssh -p 22 ada@box
  -u 1000:1000 \
  -p8080:8080 \
mysql -u root -p shop
mysql -u root -p shop_2026 < dump.sql
mysql -p$PASSWORD -P3306 && mkdir -pv out
mysql -p"${DB_PASSWORD}"
mysql -p<password>
find . -name mysql -print
curl -u "$USER:$TOKEN" https://example.org
curl -u user:password https://example.org
curl -u <user:password> https://example.org
fields = ("password", "username")
curl -u ada https://example.org:8443
curl example.org | sort -u a:b12
sshpass -e ssh -p 2222 box
sshpass -p is visible in the process list
docker login -u ada --password-stdin
Use the --password flag, or --password-file secrets2.txt
tool --password PASSWORD --user USER
ssh-keygen -N "" -f id2
unzip -p a2.zip
echo $PASSWORD | sudo -S true
Authorization: Basic <credentials>
Authorization: Basic authentication is off
Authorization: Bearer YOUR_ACCESS_TOKEN
Basic understanding of OAuth2
Cookie: theme=dark; lang=en-US
Set-Cookie: session=<value>; Max-Age=31536000; Path=/app2/v1
session_id=3f786850-e387-550f-dab8-36ed7e6dc881
Type <password> and then <enter>
<password>${env.DB_PASSWORD}</password>
<label for="password">Your password</label>
<string name="password">Password</string>
<passwordPolicy>strict2</passwordPolicy>
<input type="password" name="password" value="">
CREATE USER ada IDENTIFIED BY '<password>';
A file is identified by sha256 and a user is identified by "name" alone
ALTER ROLE ada PASSWORD NULL;
INSERT INTO users (name, password) VALUES ('ada', ?);
https://registry.example.org:4873/package@1.2
http://host:${PORT}/a@b.example.org
mailto:ada2026@example.org
Passphrase: stored in the vault
Passphrase: same as before
Password: minimum twelve characters
The passphrase is never written down.
"password": "Forgot your password?"
connect(user=user, password=db_password)
Password hashing uses argon2id
Password: (412, 300)
Password: 412,300
Password: x=412 y=300
Password: [40,300][680,380]
Password: `412, 300`
Password: 412x300
Password: x412 y300
Change password button: btn-primary2
Login: 2026-01-02T10:11:12Z
journalctl -u nginx -p err
mysql -u root -P3306
http://web:8000/users/ada@example.org
Passwort: siehe Tresor
Contraseña: obligatoria
Пароль: спросить у администратора
密码：见保险库
--- PASS: TestLogin2
Second pass: utf8mb4
Palabra clave: django5
pin: 2026
proxy_pass http://localhost:8000;
LED_PIN = 1234
first_pass = everything
cache_key=0a1b2c3d0a1b2c3d0a1b2c3d0a1b2c3d
docs/sk-admin-dashboard-redesign-notes-2026.md
"""

HARMLESS_TABLES = [
    "| Service | Password required | Notes |\n|--|--|--|\n| a | sometimes | b |",
    "| Service | Password |\n|--|--|\n| a | required |\n| b | same as above |\n| c | (412, 300) |",
    "| Field | Type |\n|--|--|\n| password | string |\n| name | varchar |",
    "| Key | Action |\n|--|--|\n| Ctrl+F2 | Search |",
]
