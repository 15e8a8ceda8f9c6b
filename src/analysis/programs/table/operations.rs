//! Databases, infrastructure and containers. Which of their commands are hazards is in the catalogue.

use super::*;

#[rustfmt::skip]
const TERRAFORM: &[Entry] = &[
    ("apply", || program("var-file=read var= target=", &[Maybe]).style(Words)),
    ("plan destroy", || program("var-file=read var= target= out=write", &[]).style(Words)),
];
const KUBECTL: &str = "n,namespace= context= cluster= kubeconfig=maybe s,server=fetch f,filename=fetch k,kustomize= l,selector= \
    o,output= c,container= from-file=maybe from-env-file=read as= token=";
const CONTAINER: &str = "v,volume= mount= e,env= env-file=maybe p,publish= w,workdir= u,user= name= network,net= entrypoint= \
    platform= l,label= h,hostname= m,memory= cpus= add-host= cap-add= restart= gpus= device= index= volumes-from= link= tmpfs= pull= shm-size= ulimit= security-opt= cap-drop=";
const CONTAINED: Entry =
    ("run exec create", || program(CONTAINER, &[]).style(Ordered).then(elsewhere::contained));
/// A file of settings goes to the container and is not shown, so a rule for it asks and does not deny.
const COMPOSE: &str = "f,file=read env-file=maybe p,project-name= profile= project-directory=";
const BUILDING: &str = "f,file=read t,tag= build-arg= target= platform= secret= o,output=";
const BUILD: Entry = ("build bake", || program(BUILDING, &[Maybe]));
const CLOUD: &str = "profile= region= project= zone= output= format= query= endpoint-url=fetch n,name= g,resource-group= \
    a,app= exclude= include= acl= subscription= function-name= command= sql,query-string=sql";
const HEROKU: &str = "a,app= r,remote= s,size= e,env=";

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("psql pgcli", || program("sql,c,command= sql-file,f,file= h,host=host p,port= U,username= d,dbname=maybe o,output=write v,set= F= P=", &[]).then(databases::client)),
    ("mysql mariadb mycli", || program("sql,e,execute= h,host=host P,port= u,user= p,password=attached D,database= S,socket= defaults-file=read", &[]).then(databases::client)),
    ("mongosh mongo", || program("eval= f,file= host=host port= u,username= p,password=", &[]).then(databases::mongo)),
    ("clickhouse clickhouse-client cqlsh sqlcmd cockroach snowsql", || program("q,Q,query,e,execute=sql f,i,file=sqlfile host,S=host", &[]).then(databases::client)),
    ("redis-cli valkey-cli keydb-cli", || program("h=host u=host p= a,pass= n= s= r= i= user= cacert=maybe cert=maybe key=maybe", &[]).then(databases::redis)),
    ("sqlite3 duckdb", || program("sql,cmd,c,s= sql-file,init,f= separator= newline= nullvalue=", &[]).style(Words).then(databases::sqlite)),
    ("pg_dump pg_dumpall", || program("f,file=write h,host=host p,port= U,username= d,dbname= F,format= t,table=", &[]).then(databases::pg_dump)),
    ("pg_restore", || program("h,host=host p,port= U,username= d,dbname= F,format=", &[Read])),
    ("mysqldump", || program("r,result-file=write h,host=host P,port= u,user= p,password=attached", &[])),
    ("mongorestore", || program("host=host uri=host", &[Maybe])),
    ("mysqladmin mariadb-admin", || family("h,host=host P,port= u,user= p,password=attached", &[("drop", || program("", &[]))])),
    ("prisma", || family("", &[("db", || family("", &[("execute", || program("file=sqlfile", &[]).then(databases::client))]))])),
    ("supabase turso", || family("", &[("db", || family("", &[("shell", || program("", &[Skip, Sql]).then(databases::client)),
        ("query", || program("f,file=sqlfile db-url= o,output=", &[Sql]).then(databases::client))]))])),
    ("alembic", || family("c,config=read", &[("downgrade", || program("", &[]))])),
    ("bq", || family("project_id= location=", &[("rm", || program("", &[])), ("query", || program("", &[Sql]).dry_run("dry_run"))])),
    ("flyway liquibase dbmate sequelize sequelize-cli typeorm", || family("", &[("clean drop-all dropAll drop db:drop schema:drop", || program("", &[])),
        ("query", || program("d,dataSource=", &[Sql]))])),
    ("terraform tofu", || family("chdir=cd", TERRAFORM).style(OrderedWords)),
    ("terragrunt", || family("", &[("run-all run", || family("", TERRAFORM)), ("apply destroy", || program("", &[]))])),
    ("pulumi", || family("C,cwd=cd s,stack=", &[("destroy down stack", || program("", &[]))])),
    ("cdk aws-cdk cdktf vagrant serverless sls sst sam kind minikube helmfile azd vercel", || family("profile= a,app=", &[("destroy down remove rm delete", || program("", &[]))])),
    ("netlify netlify-cli ntl", || family("", &[("deploy", || program("d,dir= s,site= a,auth= m,message= alias=", &[]).then(services::site))])),
    ("wrangler", || family("e,env= c,config= cwd=cd", &[("d1", || family("", &[("execute", || program("command=sql file=sqlfile", &[]))])),
        ("pages", || family("", &[("deploy publish", || program("project-name= branch= commit-hash= commit-message=", &[]).then(services::site))]))])),
    ("heroku", || family(HEROKU, &[("run run:detached", || program(HEROKU, &[]).style(Ordered).then(services::hosted)),
        ("pg:psql psql", || program("c,command=sql f,file=sqlfile a,app= r,remote=", &[]).then(databases::client))])),
    ("fly flyctl", || family("a,app= c,config= t,access-token=", &[("ssh", || family("", &[("console", || program("C,command= a,app=", &[]).then(services::hosted))]))])),
    ("kamal", || family("", &[("app server", || family("", &[("exec", || program("d,destination= h,hosts= r,roles=", &[]).then(services::hosted))]))])),
    ("aws-vault", || family("", &[("exec", || program("d,duration=", &[]).then(wrappers::after_separator))])),
    ("microk8s k3s", || wrapper("", 0).active()),
    ("kubectl oc", || family(KUBECTL, &[
        ("cp", || program(KUBECTL, &[]).then(downloads::out_of_container)),
        ("exec", || program(KUBECTL, &[]).then(elsewhere::contained)), ("apply create replace delete diff get describe logs", || program(KUBECTL, &[]))])),
    ("helm", || family("n,namespace= kube-context= kubeconfig=maybe", &[("uninstall delete del un push", || program("", &[])),
        ("install upgrade template", || program("f,values=fetch n,namespace= set=", &[]))])),
    ("aws gcloud gsutil az doctl eksctl kops k3d linode-cli hcloud rclone s3cmd", || program(CLOUD, &[]).dry_run("dry-run dryrun").then(services::cloud)),
    ("docker podman nerdctl", || family("H,host=host c,context= config= l,log-level=", &[CONTAINED, ("compose", || family(COMPOSE, &[CONTAINED])),
        ("container image manifest buildx", || family("", &[CONTAINED, BUILD])), BUILD,
        ("cp", || program("", &[]).then(downloads::out_of_container)),
        ("save export", || program("o,output=write", &[])), ("ps images version info inspect logs", || reader("", &[]))])),
    ("docker-compose podman-compose", || family(COMPOSE, &[CONTAINED])),
    ("weave", || family("c=shell", &[("status validate explain parse", || reader("", &[Maybe])), ("exec", || wrapper("c=shell policy= project=", 0)),
        ("test check log schema help", || reader("cases=maybe", &[]))])),
    ("csh tcsh nu xonsh elvish irb R groovy elixir guile racket jshell", || program("c,e= f,file=", &[]).style(Ordered).then(downloads::interpreter)),
    ("ss", || reader("", &[]).unless("K kill D diag")),
    ("hostname", || reader("F,file=", &[]).unless("F").then(|run, args| if !args.operands.is_empty() { run.role = Role::Other })),
    ("ansible ansible-playbook systemctl journalctl service launchctl mount umount", || program("", &[Maybe])),
];
